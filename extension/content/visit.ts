// One unbroken showing of a conversation in this page, and what was seen to happen during it. Pages
// bring old messages back in many ways (a reload, a re-render, a scroll, another branch), so an answer
// counts as new only on evidence that it was being written.

import { digest } from '../digest.ts';
import type { Introduction } from '../loop-messages.ts';
import type { Block } from './blocks.ts';
import type { Sight } from './sight.ts';

const marksSent = 20;

export class Visit {
  /** Not `randomUUID`, which a site served over plain HTTP lacks. */
  private readonly id = crypto.getRandomValues(new Uint32Array(4)).join('-');
  /** The last sight that had messages, and the last in which none was being written. */
  private last: Sight | undefined;
  private atRest: Sight | undefined;
  private writtenAt = 0;
  private sawSign = false;
  private isFresh: boolean | undefined;
  /** The identities of blocks that were seen to arrive, and have not been acted on. */
  private live = new Set<string>();

  /** When a message was sent by itself, until its answer has been dealt with. */
  askedAt: number | undefined;
  /** The user stopped the answer that is being written, or was written last. */
  isAbandoned = false;
  /** The site is writing, or has just written, another answer to the same prompt. */
  isRewriting = false;
  /** When the newest answer last changed. */
  grewAt = 0;
  /** The identities of finished blocks that have left the page. */
  readonly departed = new Set<string>();
  /** By key, the number of the next attempt at each call that has left the page. */
  readonly attempts = new Map<string, number>();
  /** What farhand has put into the composer, as outbox.ts compares it. */
  inserted: string[] = [];

  /** Whether `sight`, at the same address or one newly given, belongs to this visit. */
  covers(sight: Sight, hasAddress: boolean): boolean {
    // With no address, an emptied page is how a new chat begins. With one, it is a re-render.
    if (sight.isEmpty) return hasAddress || !this.last;
    if (this.last) return sight.continues(this.last, hasAddress);
    // What follows an empty chat is a first message, or else an older conversation being loaded.
    return !hasAddress || (sight.prompts.length <= 1 && (sight.isWriting || sight.answers.length === 0));
  }

  see(sight: Sight): void {
    const { last } = this;
    if (sight.isWriting && !last?.isWriting) this.isAbandoned = false;
    if (sight.isWriting) this.sawSign = true;
    const mayBeRewriting = last?.isWriting ? this.isRewriting : sight.isWriting;
    this.isRewriting = mayBeRewriting && this.atRest !== undefined && sight.hasPromptsOf(this.atRest);
    const newest = sight.blocks.filter((block) => block.newest);
    const isNew = (block: Block) => !last?.shows(block);
    if (newest.some(isNew) || sight.written !== last?.written) this.grewAt = performance.now();
    if (sight.isWriting || last?.isWriting) this.writtenAt = performance.now();

    const live = newest.filter(
      (block) => this.live.has(block.identity) || (isNew(block) && this.arrives(block, sight)),
    );
    if (sight.isEmpty) return;
    this.live = new Set(live.map(({ identity }) => identity));
    if (sight.blocks.length > 0) this.isFresh ??= live.length === sight.blocks.length;
    this.last = sight;
    if (!sight.isWriting && this.askedAt === undefined) this.atRest = sight;
  }

  /** Counts a block as new although the page showed the same one before. */
  regenerates({ identity }: Block): void {
    this.live.add(identity);
  }

  abandon(): void {
    if (this.last?.isWriting) this.isAbandoned = true;
  }

  isLive(blocks: Block[]): boolean {
    return !this.isAbandoned && blocks.some(({ identity }) => this.live.has(identity));
  }

  /** Notes that a message is being sent, so that what comes next is its answer. */
  ask(): void {
    this.atRest = this.last;
    this.askedAt = performance.now();
    this.sawSign = false;
  }

  /** Notes that the newest answer has been dealt with. Turning a switch on later must not run it. */
  settle(): void {
    this.live.clear();
    this.isAbandoned = false;
    this.askedAt = undefined;
  }

  /** How long the newest answer has stood still, and whether the site was seen to say that it was writing. */
  get quiet(): { ms: number; sawSign: boolean } {
    return { ms: performance.now() - Math.max(this.grewAt, this.writtenAt), sawSign: this.sawSign };
  }

  async introduction(sight: Sight, isReplacement: boolean): Promise<Introduction> {
    const isFresh = this.isFresh ?? false;
    const finished = sight.blocks.filter(({ whole, streaming }) => whole && !streaming).slice(-marksSent);
    const marks = await Promise.all(finished.map(({ identity }) => digest(identity)));
    return { visit: this.id, marks, isFresh, isYoung: sight.prompts.length <= 1, isReplacement };
  }

  private arrives(block: Block, sight: Sight): boolean {
    const { last, atRest } = this;
    if (!last || !(sight.isWriting || last.isWriting || this.askedAt !== undefined)) return false;
    if (last.showsStartOf(block)) return true;
    // A sign alone is not enough: while it shows, scrolling can bring any old message to the end of
    // the page. The block must be at most one prompt on from where the conversation rested.
    if (!atRest) return sight.prompts.length <= 1 && last.blocks.length === 0;
    return !atRest.shows(block) && sight.follows(atRest);
  }
}
