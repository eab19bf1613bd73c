// Small pieces that several views are built from.

import { type Child, h } from '../shared/dom.ts';

export type Tone = 'good' | 'busy' | 'caution' | 'bad' | 'quiet';

export function badge(tone: Tone, label: string): HTMLElement {
  return h('span', { class: `badge ${tone}` }, label);
}

/** A section that is named by its heading. */
export function section(className: string, title: string, ...children: Child[]): HTMLElement {
  return h('section', { class: className, 'aria-label': title }, h('h2', null, title), ...children);
}

/** One term of a `<dl>`. */
export function fact(term: Child, ...description: Child[]): HTMLElement {
  return h('div', null, h('dt', null, term), h('dd', null, ...description));
}

/** The address of one call's page. */
export function callLink(id: string): string {
  return `#calls/${encodeURIComponent(id)}`;
}
