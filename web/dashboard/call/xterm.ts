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
  divertInlineStyles();
  return { Terminal: core.Terminal, FitAddon: addon.FitAddon };
}

/**
 * xterm.js writes style attributes and `<style>` elements, which the Content Security Policy forbids, and it has no
 * option that covers them all. This sends both through the CSS object model, which any script may use anyway, so the
 * policy can stay strict.
 */
function divertInlineStyles(): void {
  HTMLSpanElement.prototype.setAttribute = function (name, value) {
    if (name === 'style') this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
  HTMLDivElement.prototype.appendChild = function (child) {
    if (child instanceof HTMLStyleElement) adopt(child);
    else this.append(child);
    return child;
  };
}

/** Has an adopted sheet stand in for `style`, which stays off the page. */
function adopt(style: HTMLStyleElement): void {
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets.push(sheet);
  Object.defineProperty(style, 'textContent', { set: (text: string) => sheet.replaceSync(text) });
  style.remove = () => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
  };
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
