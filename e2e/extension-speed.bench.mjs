// How soon a printed line shows in the toolbar, and what a long chat costs. Run by "make bench".

import { test } from 'node:test';
import { chatgptOld, openChat, render, runBlock } from './support/chat-page.mjs';
import { inContentScript, launchExtension, pair, toolbar } from './support/extension.mjs';
import { startHost, startRelay } from './support/host.mjs';

const frame = 1000 / 60;
const lines = 200;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** As the rows of BenchmarkSpeed. */
function printRow(what, ours, other, theirs, bound) {
  const ratio = ours / theirs;
  const figures = `${ours.toFixed(2).padStart(8)} ms   = ${ratio.toFixed(2).padStart(5)} × ${other.padEnd(11)}`;
  const verdict = `target ≤ ${bound}: ${ratio > bound ? 'MISSED' : 'met'}`;
  console.log(`${what.padEnd(30)} ${figures} (${theirs.toFixed(2).padStart(7)})   ${verdict}`);
}

/** Runs in the content script. Each line is the time of its printing; the view changes in the frame that shows it. */
function timeLines() {
  const root = chrome.dom.openOrClosedShadowRoot(document.querySelector('farhand-call'));
  const delays = new Map();
  globalThis.delays = delays;
  new MutationObserver(() => {
    const now = Date.now();
    for (const [printed] of root.querySelector('.live-view')?.textContent.matchAll(/\d{16}/g) ?? []) {
      if (!delays.has(printed)) delays.set(printed, now - printed / 1000);
    }
  }).observe(root, { childList: true, subtree: true });
}

test('toolbar', async (t) => {
  const context = await launchExtension(t);
  await pair(context, await startHost(t, { relay: await startRelay(t) }), 'relay');
  const script = `sleep 1; for i in {1..${lines}}; do echo "\${EPOCHREALTIME/[.,]/}"; sleep 0.043; done`;
  const message = chatgptOld.assistant('m1', chatgptOld.code(runBlock('a1', script)));
  const page = await openChat(context, 'https://chatgpt.com/c/one', chatgptOld, () => message);
  await toolbar(page).reaches('ready');
  await inContentScript(page, timeLines);
  await toolbar(page).click('Run');
  await toolbar(page).reaches('ok');
  const delays = await inContentScript(page, () => [...globalThis.delays.values()]);
  if (delays.length < lines - 1) throw new Error(`${delays.length} of ${lines} lines were seen`);
  printRow('a line to the toolbar, p50', median(delays), 'a frame', frame, 2);
});

test('ten-messages', async (t) => {
  const context = await launchExtension(t);
  await pair(context, await startHost(t), 'local');
  const turn = (n) =>
    chatgptOld.user('<p>Go on</p>') + chatgptOld.assistant(`m${n}`, chatgptOld.code(runBlock(`a${n}`, 'echo one')));
  const hasToolbars = (count) => document.getElementsByTagName('farhand-call').length === count;

  /** The main thread's processor time from opening a chat until each of its calls has a toolbar. */
  async function open(messages, round) {
    const html = Array.from({ length: messages / 2 }, (_, n) => turn(n)).join('');
    const page = await openChat(context, `https://chatgpt.com/c/${messages}-${round}`, chatgptOld, () => '');
    const devTools = await context.newCDPSession(page);
    await devTools.send('Performance.enable');
    const used = async () =>
      1000 * (await devTools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'ThreadTime').value;
    const before = await used();
    await render(page, html);
    await page.waitForFunction(hasToolbars, messages / 2, { polling: 20, timeout: 300_000 });
    const time = (await used()) - before;
    await page.close();
    return time;
  }

  const [usual, long] = [[], []];
  for (let round = 0; round < 3; round++) {
    usual.push(await open(50, round));
    long.push(await open(500, round));
  }
  printRow('a chat of 500 messages', median(long), '50', median(usual), 10);
});
