// The life of one call in the page: run it on a click, follow it, and hand its result to the chat.

import { type Call, isFinal } from '../../web/shared/call.ts';
import { followCall } from '../../web/shared/follow.ts';
import { messageOf } from '../messages.ts';
import type { Composer } from './composer.ts';
import type { Attempt, Host, WrittenCall } from './host.ts';
import { formatResult } from './result.ts';
import { Toolbar } from './toolbar.ts';

/** A call that is still running after this long is reported, so that the chat can go on. */
const patienceMs = 60_000;

/** What a call needs from its chat. */
export interface Surroundings {
  host: Host;
  composer: Composer;
  limit<T>(task: () => Promise<T>): Promise<T>;
  /** Reads the page afresh: is the block still there, with the same text? */
  isCurrent(): boolean;
}

export class Runner {
  private readonly toolbar: Toolbar;
  private attempt: Attempt | undefined;
  private following = new AbortController();
  private patience: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly written: WrittenCall,
    private readonly key: string,
    last: Attempt | undefined,
    private readonly around: Surroundings,
    private readonly closed: AbortSignal,
  ) {
    this.toolbar = new Toolbar(
      written,
      { run: () => this.run(), stop: () => this.stop(), insert: () => this.insert() },
      closed,
    );
    if (last) this.follow(last);
  }

  get element(): HTMLElement {
    return this.toolbar.element;
  }

  warn(text: string): void {
    if (!this.attempt) this.toolbar.say(text);
  }

  /** Picks up an attempt that another tab made. */
  async reattach(): Promise<void> {
    const last = await this.around.host.lastAttempt(this.key, this.nextNumber);
    if (last) this.follow(last);
  }

  private get nextNumber(): number {
    return this.attempt ? this.attempt.number + 1 : 0;
  }

  private async run(): Promise<void> {
    if (!this.around.isCurrent()) throw new Error('This block has changed, so it was not run. Reload the page.');
    this.follow(await this.around.host.run(this.key, this.nextNumber, this.written));
  }

  private async stop(): Promise<void> {
    if (this.attempt) await this.around.host.stop(this.key, this.attempt.call.id);
  }

  private async insert(): Promise<void> {
    if (!this.attempt) return;
    const call = await this.current(this.attempt.call);
    // Taking the result by hand settles what is owed, so that it does not also arrive by itself.
    await this.around.host.claim(this.key, call.status);
    await this.deliver(call);
  }

  private follow(attempt: Attempt): void {
    if (attempt.number < this.nextNumber) return;
    this.attempt = attempt;
    this.following.abort();
    this.following = new AbortController();
    const signal = AbortSignal.any([this.closed, this.following.signal]);
    const { toolbar } = this;
    toolbar.begin(attempt.call);

    const onCall = (call: Call) => {
      attempt.call = call;
      toolbar.show(call);
      clearTimeout(this.patience);
      const report = () => this.report(call, signal).catch((error) => toolbar.say(messageOf(error)));
      if (call.status === 'running') this.patience = setTimeout(report, patienceMs - call.duration_ms);
      else if (call.status !== 'pending') void report();
    };
    followCall(this.around.host.transport(this.key), attempt.call.id, {
      signal,
      onCall,
      onOutput: (bytes, stream) => toolbar.write(bytes, stream),
      onSkip: (count) => toolbar.skip(count),
      onLink: (error) => toolbar.say(error ? `${error.message} Reconnecting…` : ''),
    }).then(
      (call) => toolbar.end(call),
      (error) => toolbar.say(messageOf(error)),
    );
  }

  /** Puts the result into the composer unasked, if no tab has done so for this status. */
  private async report(seen: Call, signal: AbortSignal): Promise<void> {
    await this.around.composer.untilIdle();
    if (signal.aborted) return;
    const call = await this.current(seen);
    if (call.status !== seen.status || signal.aborted) return;
    if (await this.around.host.claim(this.key, call.status)) await this.deliver(call);
  }

  /** A live call's text grows without its status changing, and a listed call has none. */
  private async current(call: Call): Promise<Call> {
    return isFinal(call.status) && call.text ? call : this.around.host.call(this.key, call.id);
  }

  private async deliver(call: Call): Promise<void> {
    // The page may have moved to another chat while the host was answering.
    if (this.closed.aborted || !this.around.isCurrent()) return;
    const result = formatResult(this.written.id, call);
    try {
      await this.around.composer.append(result);
    } catch (error) {
      this.toolbar.offerCopy(result);
      throw error;
    }
  }
}
