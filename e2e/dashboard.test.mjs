// The host's own two pages, in Chromium, against a real host. No extension is loaded.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { agentOf, button, decide, loginLink, openPage, see } from './support/dashboard.mjs';
import { startHost, startRelay, until } from './support/host.mjs';

test('the dashboard', async (t) => {
  const relay = await startRelay(t);
  const host = await startHost(t, { relay });
  const agent = await agentOf(host);
  const run = (args) => agent('/v1/calls', { tool: 'run', args });
  const link = await loginLink(host);
  const page = await openPage(t, link);
  const region = (name) => page.getByRole('region', { name, exact: true });
  const row = (id) => page.locator(`[data-call-id="${id}"]`);
  const output = page.getByRole('log');
  const type = async (label, text) => {
    await page.getByLabel(label, { exact: true }).fill(text);
    await page.keyboard.press('Enter');
  };

  await t.test('signs in by link, forgets the code, and stays signed in', async () => {
    await see(region('Host'), host.workspace);
    assert.equal(new URL(page.url()).hash, '');
    await page.reload();
    await see(region('Host'), 'bubblewrap');
    await see(page, 'Nothing has run yet');
  });

  await t.test('follows the state of the relay', async () => {
    await see(region('Host'), /^connected$/);
    await relay.kill();
    await see(region('Host'), /^not connected$/);
    await relay.restart();
    await see(region('Host'), /^connected$/);
  });

  await t.test('makes a pairing code on a click, and copies it', async () => {
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    assert.equal(await page.getByLabel('Pairing code').count(), 0);
    await button(page, 'Make a pairing code').click();
    await button(page, 'Copy').click();
    await button(page, 'Copied').waitFor();
    const code = await page.getByLabel('Pairing code').inputValue();
    assert.match(code, /^\S{40,}$/);
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), code);
  });

  await t.test('runs a command, shows it live and as text, types into it, and stops it', async () => {
    await type('Command', String.raw`printf '\033[32m<b>green</b>\033[0m\n'; read -r name; echo "hi $name"; sleep 600`);
    const green = output.getByText('<b>green</b>');
    assert.equal(await green.evaluate((span) => getComputedStyle(span).color), 'rgb(123, 209, 143)');
    await type('Input', 'there');
    await see(output, 'hi there');
    await button(page, 'Stop').click();
    await page.locator('[data-status="stopped"]').waitFor();
    await button(page, 'Stop').waitFor({ state: 'hidden' });
  });

  await t.test('output is exact as text, as rendered text, and when copied', async () => {
    await type('Command', String.raw`printf 'one\n\n  \033[1mtwo\033[0m\nthree\n'`);
    await see(output, /^three\s*$/);
    const want = 'one\n\n  two\nthree\n';
    assert.equal(await output.textContent(), want);
    assert.equal(await output.innerText(), want);
    await output.focus();
    await output.evaluate((view) => getSelection().selectAllChildren(view));
    await page.keyboard.press('ControlOrMeta+C');
    // The last newline draws no line, so Chromium's selection ends before it.
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), want.trimEnd());
  });

  await t.test('output sticks to the bottom, unless the reader has scrolled up', async () => {
    const gap = () => output.evaluate((view) => view.scrollHeight - view.scrollTop - view.clientHeight);
    await type('Command', 'seq 100; until [ -e go-on ]; do sleep 0.05; done; seq 101 200');
    await see(output, /^100\s*$/);
    assert.ok((await gap()) < 2);
    await output.evaluate((view) => view.scrollTo(0, 0));
    await writeFile(join(host.workspace, 'go-on'), '');
    await see(output, /^200\s*$/);
    assert.equal(await output.evaluate((view) => view.scrollTop), 0);
  });

  await t.test('shows the end of a flood in a bounded view', async () => {
    await type('Command', 'seq 1000000');
    await see(output, /^1000000\s*$/);
    assert.equal(await output.evaluate((view) => view.children.length), 2001);
  });

  await t.test('lists an agent’s call, which opens from the keyboard with both its streams', async () => {
    const { id } = await run({ script: 'echo to-out; echo to-err >&2; exit 3', pty: false });
    await see(row(id), /^exit 3$/);
    await row(id).getByRole('button').press('Enter');
    await see(output, 'to-out');
    await see(output, 'to-err');
  });

  await t.test('shows a pending call whole, and approves it', async () => {
    const script = 'touch approved # \u202e\u200b\r<i>';
    const { id, approval } = await run({ script, needs: ['host'], env: { GREETING: 'a\u2066b' } });
    const card = region('Waiting for your approval');
    assert.equal(await card.locator('pre').textContent(), 'touch approved # U+202EU+200BU+000D<i>');
    await see(card, '{"GREETING":"aU+2066b"}');
    await see(card, approval.reason);
    assert.equal(await page.title(), '(1) farhand');
    assert.equal(existsSync(join(host.workspace, 'approved')), false);
    await decide(card, 'Approve');
    await see(row(id), /^ok$/);
    await card.waitFor({ state: 'hidden' });
    assert.equal(existsSync(join(host.workspace, 'approved')), true);
  });

  await t.test('fits a phone, and denies a call there', async () => {
    await page.setViewportSize({ width: 390, height: 800 });
    const { id } = await run({ script: `touch denied # ${'x'.repeat(300)}`, needs: ['host'] });
    await region('Waiting for your approval').locator('pre').waitFor();
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    await decide(page, 'Deny');
    await see(row(id), /^denied$/);
    assert.equal(existsSync(join(host.workspace, 'denied')), false);
  });

  await t.test('keeps a command typed while the host is down, and recovers when it is back', async () => {
    await host.stop();
    await see(page, 'The host is not answering');
    await type('Command', 'echo back-again');
    await see(region('Run a command'), 'The host did not answer');
    await host.restart();
    await see(page.getByRole('banner'), 'Live');
    await button(page, 'Run').click();
    await see(output, 'back-again');
  });

  await t.test('pages back through older calls', async () => {
    const { id: oldest } = await run({ argv: ['true'] });
    for (let n = 0; n < 50; n++) await run({ argv: ['true'] });
    await page.reload();
    await button(page, 'Show older calls').waitFor();
    assert.equal(await row(oldest).count(), 0);
    await button(page, 'Show older calls').click();
    await row(oldest).waitFor();
    await button(page, 'Show older calls').waitFor({ state: 'hidden' });
  });

  await t.test('a revoked token, a spent link and no link each say how to sign in', async () => {
    const headers = { Authorization: `Bearer ${await page.evaluate(() => localStorage['farhand.v1.token'])}` };
    const { caller } = await (await fetch(`${host.url}/v1/self`, { headers })).json();
    await host.cli('token', 'revoke', /^token:([^/]+)/.exec(caller)[1]);
    await see(page, 'was revoked');
    await see(page, 'farhand open');

    await page.evaluate(() => localStorage.clear());
    await page.reload();
    await see(page, 'not signed in');
    await page.goto(link);
    await see(page, 'already used');
    await page.goto(await loginLink(host));
    await see(region('Host'), host.workspace);
  });
});

test('the practice chat', async (t) => {
  const host = await startHost(t);
  const agent = await agentOf(host);
  const page = await openPage(t, `http://practice.localhost:${new URL(host.url).port}/`);
  const replies = page.locator('[data-role="assistant"][data-message-id]:not([data-streaming])');
  const say = async (text) => {
    const reply = replies.nth(await replies.count());
    await page.locator('textarea#composer').fill(text);
    await page.locator('button#send').click();
    await reply.waitFor();
    return reply;
  };
  // Does the extension's part: runs the reply's block on the host, and sends back the result.
  const obey = async (reply) => {
    const [, id, script] = /^#farhand run (\w+)\n(.*)\n#farhand end \1$/s.exec(
      await reply.locator('pre > code').textContent(),
    );
    const call = await agent('/v1/calls', { tool: 'run', args: { script }, wait: 60 });
    return say(`#farhand result ${id} status=${call.status} exit=${call.exit_code}\n${call.text}#farhand end ${id}`);
  };

  await see(page, 'Scripted, not an AI');
  await page.evaluate(() => {
    new MutationObserver(() => {
      window.sawStreaming ||= Boolean(document.querySelector('[data-streaming="true"]'));
    }).observe(document.body, { childList: true, subtree: true });
  });
  const first = await say('<b>hello</b>');
  assert.equal(await page.evaluate(() => window.sawStreaming), true);
  assert.match(page.url(), /\/c\/[\w-]+$/);
  assert.equal(await page.locator('[data-role="user"]').textContent(), '<b>hello</b>');
  await see(page, 'No toolbar under the block?');

  await see(await say('what now?'), 'I only understand results');
  await see(await say('#farhand result hello status=denied'), 'That call was denied');
  const second = await obey(first);
  await see(second, `in ${host.workspace}`);

  const transcript = () => page.locator('#messages').innerHTML();
  const before = await transcript();
  await page.reload();
  await until(async () => (await transcript()) === before, 'the same history after a reload');

  const third = await obey(second);
  await see(third, 'I count 6 steps');
  await see(await obey(third), 'your set-up works');
});
