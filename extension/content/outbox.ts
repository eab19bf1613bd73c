// Everything that farhand says to the model goes into the composer through here, so that it can tell
// its own words, which it may send, from the user's, which it never does.

import type { Composer } from './composer.ts';
import { formatResults, type Result } from './result.ts';
import type { Visit } from './visit.ts';

const notAttached = '[The images could not be attached on this site; only the user sees them.]';

/** Editors restyle spaces and turn fences into markup. */
const essence = (text: string) => text.replace(/[\s`]+/g, '');

export class Outbox {
  private queue: Promise<unknown> = Promise.resolve();
  private adding = 0;
  /** Whether a result has gone into the composer through this outbox. */
  isUsed = false;

  constructor(
    private readonly composer: Composer,
    private readonly visit: Visit,
    private readonly closed: AbortSignal,
  ) {}

  get isBusy(): boolean {
    return this.adding > 0;
  }

  /** Does work that ends in an insertion, once the user is not typing. Nothing is sent meanwhile. */
  async expect(work: () => Promise<void>): Promise<void> {
    this.adding++;
    try {
      await this.untilIdle();
      await work();
    } finally {
      this.adding--;
    }
  }

  untilIdle(): Promise<void> {
    return this.composer.untilIdle();
  }

  format(results: Result[]): string {
    return formatResults(results, this.composer.limit());
  }

  /** Adds results after any draft, as one insertion, and attaches their images. */
  add(results: Result[]): Promise<void> {
    const { queue } = this;
    const added = this.expect(() => queue.then(() => this.insert(results)));
    this.queue = added.catch(() => {}); // The caller hears of it.
    return added;
  }

  /** What the composer holds of ours: nothing, only that, or that and something else. */
  holds(): 'nothing' | 'results' | 'mixed' {
    const { visit } = this;
    if (visit.inserted.length === 0) return 'nothing';
    const text = essence(this.composer.text());
    visit.inserted = visit.inserted.filter((piece) => text.includes(piece));
    if (visit.inserted.length === 0) return 'nothing';
    return text === visit.inserted.join('') ? 'results' : 'mixed';
  }

  private async insert(results: Result[]): Promise<void> {
    // The page may have moved to another chat meanwhile.
    if (this.closed.aborted) return;
    const images = results.flatMap((result) => result.images ?? []);
    const isAttached =
      images.length === 0 ||
      (await this.composer.attach(images).then(
        () => true,
        () => false,
      ));
    // A site that takes no files is no reason to stop, but the model must not think that it has seen them.
    const noted = (result: Result) => ({ ...result, text: `${result.text.trimEnd()}\n${notAttached}` });
    const text = this.format(results.map((result) => (!isAttached && result.images?.length ? noted(result) : result)));
    this.holds(); // Forgets what the user has sent or deleted, which could pass for a part of this.
    await this.composer.append(text);
    this.visit.inserted.push(essence(text));
    this.isUsed = true;
  }
}
