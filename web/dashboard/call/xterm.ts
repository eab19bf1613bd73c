// xterm.js, which `make` puts beside these sources. A binary made by a plain `go build` lacks it.

import type { FitAddon } from '@xterm/addon-fit';
import type { Terminal } from '@xterm/xterm';

export interface Xterm {
  Terminal: typeof Terminal;
  FitAddon: typeof FitAddon;
}

let loading: Promise<Xterm | undefined> | undefined;

/** Resolves with nothing if this build has no xterm.js, and rejects if the host does not answer. */
export function loadXterm(): Promise<Xterm | undefined> {
  loading ??= load().catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

async function load(): Promise<Xterm | undefined> {
  const styles = await fetch('/assets/xterm/xterm.css');
  if (styles.status === 404) return undefined;
  const urls = ['/assets/xterm/xterm.mjs', '/assets/xterm/addon-fit.mjs'];
  const [core, addon] = await Promise.all(urls.map((url) => import(url)));
  const sheet = await new CSSStyleSheet().replace(await styles.text());
  document.adoptedStyleSheets.unshift(sheet);
  return { Terminal: core.Terminal, FitAddon: addon.FitAddon };
}

/**
 * Returns a document for xterm.js to draw in. It writes `<style>` elements and style attributes, which the Content
 * Security Policy forbids; in this document they go through the CSS object model instead, until `signal` aborts.
 */
export function strictDocument(signal: AbortSignal): Document {
  function createElement(tag: string): HTMLElement {
    if (tag === 'style') return styleStandIn(signal);
    const element = document.createElement(tag);
    if (tag === 'span') element.setAttribute = setAttribute;
    return element;
  }
  return new Proxy(document, {
    get(target, name) {
      const value = name === 'createElement' ? createElement : Reflect.get(target, name);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === 'style') this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

function styleStandIn(signal: AbortSignal): HTMLElement {
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets.push(sheet);
  signal.addEventListener('abort', () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
  });
  const set = (text: string) => sheet.replaceSync(text);
  return Object.defineProperty(document.createElement('template'), 'textContent', { set });
}

/**
 * Keeps `terminal` from answering a program's queries. The host answered each when it was made, so another answer,
 * live or in a replay, would reach the program as if someone had typed it.
 */
export function ignoreQueries({ parser }: Terminal): void {
  const queries = [
    { final: 'c' }, // device attributes
    { prefix: '>', final: 'c' },
    { final: 'n' }, // status, and the cursor's position
    { prefix: '?', final: 'n' },
    { intermediates: '$', final: 'p' }, // modes
    { prefix: '?', intermediates: '$', final: 'p' },
    { prefix: '>', final: 'q' }, // version
  ];
  for (const query of queries) parser.registerCsiHandler(query, () => true);
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true); // settings
  for (const colour of [4, 10, 11, 12]) parser.registerOscHandler(colour, (data) => data.includes('?'));
}

/** Reports whether input from xterm.js tells of focus, as it does unprompted when a program turns such reports on. */
export function isFocusReport(data: string): boolean {
  return data === '\x1b[I' || data === '\x1b[O';
}
