// The life of one call in the page: run it, follow it, and hand its result to the chat.

import { type Call, delegates, isFinal } from '../../web/shared/call.ts';
import { followCall } from '../../web/shared/follow.ts';
import { persist } from '../../web/shared/transport.ts';
import { messageOf } from '../messages.ts';
import type { Attempt, Host, WrittenCall } from './host.ts';
import type { Outbox } from './outbox.ts';
import type { Result } from './result.ts';
import { Toolbar } from './toolbar.ts';
import { watchForUndo } from './undo-watch.ts';

/** A call that is still running after this long is reported, so that the chat can go on. */
const patienceMs = 60_000;
/** The same, for a call that the model does not mean to wait for. */
const backgroundMs = 2_000;

/** What a call needs from its chat. */
export interface Surroundings {
  host: Host;
  outbox: Outbox;
  limit<T>(task: () => Promise<T>): Promise<T>;
  /** Reads the page afresh: is the block still there, with the same text? */
  isCurrent(): boolean;
}

/** A call, and what is known of its earlier runs. */
export interface Past {
  written: WrittenCall;
  /** The text of its block. */
  source: string;
  key: string;
  /** Attempts before this one were made for an answer that has since been regenerated. */
  first: number;
  last: Attempt | undefined;
}

export class Runner {
  readonly toolbar: Toolbar;
  private attempt: Attempt | undefined;
  private following = new AbortController();
  private patience: ReturnType<typeof setTimeout> | undefined;
  private images: Promise<File[]> | undefined;
  /** The attempt has come far enough to be reported. */
  private isDue = false;
  /** The user or the loop ran it in this tab, so an approval is asked for here. */
  private isOurs = false;
  /** Set while the loop waits for this call, to report it together with others. */
  private onDue: (() => void) | undefined;

  constructor(
    readonly past: Past,
    private readonly around: Surroundings,
    private readonly closed: AbortSignal,
  ) {
    const actions = {
      run: () => this.run(),
      stop: () => this.stop(),
      insert: () => this.insert(),
      undo: () => this.offerUndo(),
      copyCall: () => navigator.clipboard.writeText(past.source),
      copyResult: () => this.copyResult(),
    };
    this.toolbar = new Toolbar(past.written, actions, closed);
    if (past.last) this.follow(past.last);
    closed.addEventListener('abort', () => this.onDue?.());
  }

  get nextNumber(): number {
    return this.attempt ? this.attempt.number + 1 : this.past.first;
  }

  /** It has a result for the model, or has been passed over. */
  get isAnswered(): boolean {
    return this.attempt ? this.isDue : this.toolbar.isSkipped;
  }

  warn(text: string): void {
    if (!this.attempt) this.toolbar.say(text);
  }

  /** Picks up an attempt that another tab made. */
  async reattach(): Promise<void> {
    const last = await this.around.host.lastAttempt(this.past.key, this.nextNumber);
    if (last) this.follow(last);
  }

  /** Runs the call unless it has run, and waits until there is something to report. Its result is kept for `take`. */
  async runInTurn(mayStart: () => boolean): Promise<Call | undefined> {
    const due = new Promise<void>((resolve) => {
      this.onDue = resolve;
    });
    const start = async () => (this.attempt || !mayStart() ? undefined : this.run());
    await persist(start, this.closed, (error) => this.toolbar.say(`${error.message} Trying again…`));
    if (this.attempt && !this.isDue) await due;
    this.closed.throwIfAborted();
    return this.attempt?.call;
  }

  /** Lets later results report themselves again. */
  letGo(): void {
    this.onDue = undefined;
  }

  /** The result as it stands, unless a tab has already reported this status. */
  async take(): Promise<Result | undefined> {
    const claim = async () => {
      const result = await this.result();
      return result && (await this.around.host.claim(this.past.key, result.status)) ? result : undefined;
    };
    return persist(claim, this.closed, (error) => this.toolbar.say(error.message));
  }

  /** Marks the call as passed over, unless it has run, and returns what to tell the model. */
  skip(because: string): Result | undefined {
    if (this.attempt) return undefined;
    this.toolbar.showSkipped(because);
    return { id: this.past.written.id, status: 'skipped', text: `Not run: ${because}.` };
  }

  private async run(): Promise<void> {
    if (!this.around.isCurrent()) throw new Error('This block has changed, so it was not run. Reload the page.');
    this.isOurs = true;
    this.follow(await this.around.host.run(this.past.key, this.nextNumber, this.past.written));
  }

  private async stop(): Promise<void> {
    if (this.attempt) await this.around.host.stop(this.attempt.call.id);
  }

  /** Only opens the extension's window: a page can cover, move or imitate whatever is drawn inside it. */
  private async offerUndo(): Promise<void> {
    if (this.attempt) await this.around.host.ask('showCall', { callId: this.attempt.call.id });
  }

  private async insert(): Promise<void> {
    const result = await this.result();
    if (!result) return;
    // Taking the result by hand settles what is owed, so that it does not also arrive by itself.
    await this.around.host.claim(this.past.key, result.status);
    await this.deliver(result);
  }

  private async copyResult(): Promise<void> {
    const result = await this.result();
    if (result) await navigator.clipboard.writeText(this.around.outbox.format([result]));
  }

  private follow(attempt: Attempt): void {
    if (attempt.number < this.nextNumber) return;
    this.attempt = attempt;
    this.isDue = false;
    this.images = undefined;
    this.following.abort();
    this.following = new AbortController();
    const signal = AbortSignal.any([this.closed, this.following.signal]);
    const { toolbar } = this;
    toolbar.begin(attempt.call);

    followCall(this.around.host.transport, attempt.call.id, {
      signal,
      onCall: (call) => {
        attempt.call = call;
        this.hear(call, signal);
      },
      onOutput: (bytes, stream) => toolbar.write(bytes, stream),
      onSkip: (count) => toolbar.skip(count),
      onLink: (error) => toolbar.say(error ? `${error.message} Reconnecting…` : ''),
    }).then((call) => toolbar.end(call), this.explain);
  }

  private hear(call: Call, signal: AbortSignal): void {
    this.toolbar.show(call);
    clearTimeout(this.patience);
    const due = () => {
      if (signal.aborted) return;
      this.isDue = true;
      if (this.onDue) this.onDue();
      else this.report(signal).catch(this.explain);
    };
    if (delegates(call.tool) && !isFinal(call.status)) {
      persist(() => this.around.host.ask('expectAgents', {}), signal, this.explain).catch(() => {}); // It has left the page.
    }
    if (call.status === 'pending') {
      if (this.isOurs) this.around.host.ask('askApproval', { callId: call.id }).catch(this.explain);
    } else if (call.status === 'running') {
      this.patience = setTimeout(
        due,
        (this.past.written.args.background ? backgroundMs : patienceMs) - call.duration_ms,
      );
    } else {
      void this.imagesOf(call);
      if (call.changes) watchForUndo(this.toolbar.element, () => void this.lookAgain(call.id, signal), signal);
      due();
    }
  }

  /** Nobody asked for this, so a host that is away is not worth a message. */
  private async lookAgain(id: string, signal: AbortSignal): Promise<void> {
    const call = await this.around.host.call(id).catch(() => undefined);
    if (call && !signal.aborted) this.toolbar.showStatus(call);
  }

  /** Puts the result into the composer unasked, if no tab has done so for this status. */
  private report(signal: AbortSignal): Promise<void> {
    return this.around.outbox.expect(async () => {
      const result = signal.aborted ? undefined : await this.take();
      if (result) await this.deliver(result);
    });
  }

  private async result(): Promise<(Result & Pick<Call, 'status'>) | undefined> {
    if (!this.attempt) return undefined;
    let { call } = this.attempt;
    // A live call's text grows without its status changing, and a listed call has none.
    if (!isFinal(call.status) || !call.text) call = await this.around.host.call(call.id);
    const { status, text } = call;
    return { id: this.past.written.id, status, text, call, images: await this.imagesOf(call) };
  }

  /** A result is worth having without its images, so failing to fetch them is only mentioned. */
  private async imagesOf(call: Call): Promise<File[]> {
    if (!call.images?.length) return [];
    this.images ??= this.around.host.images(call).then(
      (files) => {
        this.toolbar.showImages(files);
        return files;
      },
      (error) => {
        this.images = undefined;
        this.explain(error);
        return [];
      },
    );
    return this.images;
  }

  private async deliver(result: Result): Promise<void> {
    // The page may have moved to another chat while the host was answering.
    if (this.around.isCurrent()) await this.around.outbox.add([result]);
  }

  private readonly explain = (error: unknown) => this.toolbar.say(messageOf(error));
}
