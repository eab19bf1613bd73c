// Small pieces that several views are built from.

import { type Child, h } from '../shared/dom.ts';
import { HostError } from '../shared/transport.ts';
import { visibleText } from '../shared/visible.ts';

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

/** Shows every argument of a call, whole, including any that this page has never heard of. */
export function plan(args: Record<string, unknown> = {}): HTMLElement {
  const { script, ...rest } = args;
  const show = (value: unknown) => visibleText(typeof value === 'string' ? value : JSON.stringify(value));
  const facts = Object.entries(rest).map(([name, value]) => fact(visibleText(name), show(value)));
  return h(
    'div',
    { class: 'plan' },
    script !== undefined && h('pre', null, show(script)),
    facts.length > 0 && h('dl', null, ...facts),
  );
}

/** The time of day, with the date unless that is today. */
export function formatTime(timestamp: string): string {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? undefined : ({ month: 'short', day: 'numeric' } as const);
  return date.toLocaleString(undefined, { ...day, hour: 'numeric', minute: '2-digit' });
}

/** Runs what a user asked for, one thing at a time, and shows in `problem` why it failed. */
export class Actions {
  readonly problem = h('p', { class: 'problem', role: 'alert' });
  #isBusy = false;

  async run(button: HTMLElement, action: () => Promise<unknown>): Promise<void> {
    if (this.#isBusy) return;
    this.#isBusy = true;
    button.ariaDisabled = 'true'; // a button that is truly disabled would drop the keyboard's focus
    this.problem.textContent = '';
    try {
      await action();
    } catch (error) {
      this.report(error);
    } finally {
      this.#isBusy = false;
      button.ariaDisabled = null;
    }
  }

  report(error: unknown): void {
    this.problem.textContent =
      error instanceof HostError ? error.message : 'The host did not answer. Check that it is running, and try again.';
  }
}
