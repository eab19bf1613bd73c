// What stands under one block: a toolbar for each of its calls, and a notice if something is wrong.

import { h } from '../../web/shared/dom.ts';
import { persist } from '../../web/shared/transport.ts';
import { digest } from '../digest.ts';
import { messageOf } from '../messages.ts';
import type { Block } from './blocks.ts';
import { Runner, type Surroundings } from './runner.ts';
import { shadowed } from './shadow.ts';

const partialProblem =
  'Only part of this block is in the page, so it cannot be run. Reload the page, or ask the model for a shorter block.';
const streamingWarning =
  'The site still shows this answer as being written. Check that it is complete before you run it.';

function notice(lines: string[]): HTMLElement {
  const paragraphs = lines.map((line) => h('p', {}, line));
  return shadowed(
    'farhand-notice',
    h('div', { class: 'notice', role: 'status' }, h('b', {}, 'farhand'), ...paragraphs),
  );
}

export class Panel {
  private readonly closing = new AbortController();
  private runners: Runner[] = [];
  private notice: HTMLElement | undefined;
  private noticeText = '';
  private anchor: Element;

  constructor(
    block: Block,
    private readonly around: Surroundings,
  ) {
    this.anchor = block.element;
    if (block.whole) void this.load(block);
    else this.say([partialProblem]);
  }

  get elements(): HTMLElement[] {
    return [...this.runners.map((runner) => runner.element), ...(this.notice ? [this.notice] : [])];
  }

  /** Moves only what is out of place: a move drops focus, and is itself a change to the page. */
  placeAfter(anchor: Element): void {
    this.anchor = anchor;
    let previous = anchor;
    for (const element of this.elements) {
      if (previous.nextElementSibling !== element) previous.after(element);
      previous = element;
    }
  }

  refresh(): void {
    // Failing to catch up is harmless: a click on a stale toolbar finds the call that already ran.
    for (const runner of this.runners) this.around.limit(() => runner.reattach()).catch(() => {});
  }

  close(): void {
    this.closing.abort();
    for (const element of this.elements) element.remove();
  }

  /** Keeps trying, so that the toolbars appear by themselves once the host is paired and in reach. */
  private async load(block: Block): Promise<void> {
    const explain = (error: unknown) => this.say([messageOf(error)]);
    await persist(() => this.around.limit(() => this.build(block)), this.closing.signal, explain).catch(explain);
  }

  private async build(block: Block): Promise<void> {
    const { signal } = this.closing;
    signal.throwIfAborted();
    const { calls, problems } = await this.around.host.parse(block.text);
    // A toolbar shows only once its past is known, so a call that has run never looks ready.
    const pasts = await Promise.all(
      calls.map(async (call, index) => {
        const key = await digest(block.identity, index);
        return { call, key, last: await this.around.host.lastAttempt(key, 0) };
      }),
    );
    signal.throwIfAborted();
    this.runners = pasts.map(({ call, key, last }) => new Runner(call, key, last, this.around, signal));
    this.say(problems.map(({ line, message }) => `Line ${line}: ${message}`));
    if (block.streaming) for (const runner of this.runners) runner.warn(streamingWarning);
  }

  private say(lines: string[]): void {
    if (this.closing.signal.aborted) return;
    if (lines.join('\n') !== this.noticeText) {
      this.noticeText = lines.join('\n');
      this.notice?.remove();
      this.notice = lines.length > 0 ? notice(lines) : undefined;
    }
    this.placeAfter(this.anchor);
  }
}
