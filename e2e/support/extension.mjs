// Drives the real extension as a person would. Its controls are in closed shadow roots, so they are found through
// the accessibility tree and clicked with the mouse.

import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { launchChromium } from './browser.mjs';
import { binary, until } from './host.mjs';

export const optionsUrl = 'chrome-extension://flnepmbhchopjbfmppmbmkldgikgfkjg/options.html';

/** Starts Chromium with the extension that `farhand extension` writes. */
export async function launchExtension(t) {
  const extension = await mkdtemp(join(tmpdir(), 'farhand-extension-'));
  t.after(() => rm(extension, { recursive: true, force: true }));
  await promisify(execFile)(binary(), ['extension', extension]);
  const context = await launchChromium(t, { extension });
  await until(() => context.serviceWorkers().length > 0, "the extension's worker");
  return context;
}

/** Types a code into the options page, and returns the page. */
export async function enterCode(context, code) {
  const page = await context.newPage();
  await page.goto(optionsUrl);
  await page.getByRole('textbox', { name: 'Pairing code' }).fill(code);
  await page.getByRole('button', { name: 'Pair' }).click();
  return page;
}

export async function pair(context, host, via) {
  const page = await enterCode(context, await host.cli('pair', '--via', via));
  await page.getByText('Connected').waitFor();
  await page.close();
}

/** Stops the worker as the browser does when it is idle; an attached debugger otherwise keeps it alive. */
export async function stopWorker(page) {
  await withDevTools(page, async (devTools) => {
    const stopped = new Promise((resolve) => {
      devTools.on('ServiceWorker.workerVersionUpdated', ({ versions }) => {
        if (versions.some((version) => version.runningStatus === 'stopped')) resolve();
      });
    });
    await devTools.send('ServiceWorker.enable');
    await devTools.send('ServiceWorker.stopAllWorkers');
    await stopped;
  });
}

async function withDevTools(page, use) {
  const devTools = await page.context().newCDPSession(page);
  try {
    return await use(devTools);
  } finally {
    await devTools.detach();
  }
}

async function callOn(devTools, backendNodeId, fn, argument) {
  const { object } = await devTools.send('DOM.resolveNode', { backendNodeId });
  const call = { objectId: object.objectId, functionDeclaration: `${fn}`, arguments: [{ value: argument }] };
  return (await devTools.send('Runtime.callFunctionOn', { ...call, returnByValue: true })).result.value;
}

/** The `index`th element of the extension's with this tag. It is looked for afresh at each use. */
export function widget(page, tag, index = 0) {
  const inspect = (use) =>
    withDevTools(page, async (devTools) => {
      const expression = `document.querySelectorAll('${tag}')[${index}]`;
      const { objectId } = (await devTools.send('Runtime.evaluate', { expression })).result;
      return use(devTools, objectId);
    });

  const onButton = (name, use) =>
    until(
      () =>
        inspect(async (devTools, objectId) => {
          const { nodes } = await devTools.send('Accessibility.queryAXTree', {
            objectId,
            accessibleName: name,
            role: 'button',
          });
          const enabled = nodes.find((node) => !node.properties.some((property) => property.name === 'disabled'));
          return enabled && callOn(devTools, enabled.backendDOMNodeId, use);
        }),
      `the button "${name}"`,
    );

  /** The text of the parts that match `selector`. */
  const text = (selector = ':host > *') =>
    inspect(async (devTools, objectId) => {
      const { node } = await devTools.send('DOM.describeNode', { objectId, pierce: true });
      function read(selector) {
        return [...this.querySelectorAll(selector)].map((part) => part.textContent).join('\n');
      }
      return callOn(devTools, node.shadowRoots[0].backendNodeId, read, selector);
    });

  const element = page.locator(tag).nth(index);
  return {
    element,
    text,
    status: () => element.getAttribute('data-status'),
    reaches: (status) => element.and(page.locator(`[data-status="${status}"]`)).waitFor(),
    shows: (pattern, selector) => until(async () => pattern.test(await text(selector)), `${tag} to show ${pattern}`),

    async click(name) {
      await page.bringToFront();
      const { x, y } = await onButton(name, function centre() {
        this.scrollIntoView({ block: 'center' });
        const box = this.getBoundingClientRect();
        return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
      });
      await page.mouse.click(x, y);
    },

    /** Clicks as a script would, had it found a way into the shadow root. */
    forgeClick: (name) =>
      onButton(name, function forge() {
        this.click();
        return true;
      }),
  };
}

export const toolbar = (page, index) => widget(page, 'farhand-call', index);
