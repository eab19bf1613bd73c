// How much of the main thread the extension takes while an answer streams into a 500-message chat. Run by "make bench".

import { loadavg } from 'node:os';
import { test } from 'node:test';
import { runBlock } from './support/chat-page.mjs';
import { launchExtension, pair } from './support/extension.mjs';
import { startHost } from './support/host.mjs';

const turns = 250;
const seconds = 15;

const paragraph = `<p>${'Some <b>words</b> and <code>names</code> here. '.repeat(8)}</p>`;
const highlighted = (text) => text.replace(/\S+/g, '<span class="token">$&</span>');
const code = (id) => `<pre><code>${highlighted(runBlock(id, 'echo one two three\n'.repeat(12)))}</code></pre>`;
const turn = (n) => `
  <div data-message-author-role="user" data-message-id="u${n}">${paragraph}</div>
  <div data-message-author-role="assistant" data-message-id="m${n}">${paragraph.repeat(4)}${code(`a${n}`)}</div>`;
const body = `<!doctype html><main>${Array.from({ length: turns }, (_, n) => turn(n)).join('')}</main>
  <form><div id="prompt-textarea" contenteditable="true"></div></form>`;

/** Runs in the page: 50 words a second, half of them prose and then half a call, with the view following. */
async function stream(seconds) {
  const add = (parent, html) => {
    parent.insertAdjacentHTML('beforeend', html);
    return parent.lastElementChild;
  };
  const main = document.querySelector('main');
  add(main, '<div data-message-author-role="user">Go on</div>');
  const answer = add(main, '<div data-message-author-role="assistant" data-message-id="live"></div>');
  add(document.querySelector('form'), '<button data-testid="stop-button">Stop</button>');
  const start = performance.now();
  let [prose, script] = [];
  for (let word = 0; performance.now() - start < seconds * 1000; word++) {
    if (performance.now() - start < seconds * 500) {
      if (word % 40 === 0) prose = add(answer, '<p></p>');
      prose.textContent += 'word ';
    } else {
      script ??= add(answer, '<pre><code>#farhand run live\n</code></pre>').firstChild;
      add(script, `<span class="token">word${word % 8 ? ' ' : '\n'}</span>`);
    }
    scrollTo(0, document.body.scrollHeight);
    await new Promise((resolve) => setTimeout(resolve, 20 - ((performance.now() - start) % 20)));
  }
  return document.querySelectorAll('*').length;
}

/** The microseconds sampled in the extension's scripts, and in whatever they called, layout included. */
function extensionTime({ nodes, samples, timeDeltas }) {
  const ours = new Set();
  // A node comes before its children.
  for (const { id, callFrame, children = [] } of nodes) {
    if (callFrame.url.startsWith('chrome-extension:')) ours.add(id);
    if (ours.has(id)) for (const child of children) ours.add(child);
  }
  return samples.reduce((sum, id, index) => sum + (ours.has(id) ? (timeDeltas[index + 1] ?? 0) : 0), 0);
}

function busyTime({ nodes, samples, timeDeltas }) {
  const idle = nodes.find(({ callFrame }) => callFrame.functionName === '(idle)')?.id;
  return samples.reduce((sum, id, index) => sum + (id === idle ? 0 : (timeDeltas[index + 1] ?? 0)), 0);
}

test('the share of the main thread', async (t) => {
  const context = await launchExtension(t);
  await pair(context, await startHost(t), 'local');
  const page = await context.newPage();
  await page.route('**/*', (route) => route.fulfill({ contentType: 'text/html', body }));
  await page.goto('https://chatgpt.com/c/long');
  const hasToolbars = (count) => document.getElementsByTagName('farhand-call').length === count;
  await page.waitForFunction(hasToolbars, turns, { polling: 500, timeout: 300_000 });

  const devTools = await context.newCDPSession(page);
  await devTools.send('Profiler.enable');
  await devTools.send('Profiler.setSamplingInterval', { interval: 500 });
  await devTools.send('Performance.enable');
  const processorTime = async () =>
    1e6 * (await devTools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'ThreadTime').value;
  await devTools.send('Profiler.start');
  const before = await processorTime();
  const elements = await page.evaluate(stream, seconds);
  const used = (await processorTime()) - before;
  const { profile } = await devTools.send('Profiler.stop');
  const share = (100 * extensionTime(profile)) / (profile.endTime - profile.startTime);
  // On a busy machine the samples include time in which the thread was waiting for a core.
  const running = Math.min(1, used / busyTime(profile));
  t.diagnostic(`${elements} elements, ${turns} toolbars, load average ${loadavg()[0].toFixed(1)}`);
  t.diagnostic(`${share.toFixed(2)}% by the clock, ${(share * running).toFixed(2)}% in processor time; the goal is 2%`);
});
