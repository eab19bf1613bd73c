// The site records against pages saved from the real sites. The pages are other people's, so they are not in the
// repository, and these tests are skipped where they are absent.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { runBlock } from './support/chat-page.mjs';
import { launchExtension, pair, toolbar } from './support/extension.mjs';
import { startHost } from './support/host.mjs';

const folder = new URL('../../shared/sites/pages/', import.meta.url);
const read = (url) => readFileSync(url, 'utf8');
const sites = JSON.parse(read(new URL('../extension/sites.json', import.meta.url)));

test('saved pages', {
  skip: !existsSync(folder) && `there are no saved pages in ${fileURLToPath(folder)}`,
}, async (t) => {
  const finder = buildSync({
    entryPoints: [fileURLToPath(new URL('../extension/content/blocks.ts', import.meta.url))],
    bundle: true,
    globalName: 'finder',
    footer: { js: 'window.finder = finder' },
    write: false,
  }).outputFiles[0].text;
  const context = await launchExtension(t);
  await pair(context, await startHost(t), 'local');

  for (const saved of JSON.parse(read(new URL('pages.json', folder)))) {
    const site = sites.find(({ id }) => id === saved.site);
    if (!site) continue;
    await t.test(saved.file, async (t) => {
      const page = await context.newPage();
      t.after(() => page.close());
      const url = `${site.origins[0]}/${saved.file}`;
      const body = read(new URL(saved.file, folder));
      await page.route('**/*', (route) =>
        route.request().url() === url
          ? route.fulfill({ contentType: 'text/html; charset=utf-8', body })
          : route.abort(),
      );
      await page.goto(url);
      await page.evaluate(finder);

      const texts = await page.evaluate((site) => window.finder.answerCode(site).map(({ code }) => code.text), site);
      const found = texts.map((text) => text.trim().split('\n'));
      assert.deepEqual(
        found.map((lines) => ({ lines: lines.length, firstLine: lines[0].trim() })),
        saved.codeBlocks,
      );

      // With a call in every block of the page, the user's too, only the answers' get a toolbar.
      await page.evaluate(
        ([{ selectors }, block]) => {
          for (const code of document.querySelectorAll(`pre :is(${selectors.codeText})`)) code.textContent = block;
        },
        [site, runBlock('a1', 'true')],
      );
      await toolbar(page, texts.length - 1).element.waitFor({ state: 'attached' });
      assert.equal(await page.locator('farhand-call[data-status="ready"]').count(), saved.counts.assistantCodeBlocks);
      assert.equal(await page.locator('farhand-dock').count(), saved.counts.composer ? 1 : 0);
    });
  }
});
