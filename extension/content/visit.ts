// One unbroken showing of a conversation in this page, and what was seen to happen during it. Pages
// bring old messages back in many ways (a reload, a re-render, a scroll, another branch), so an answer
// counts as new only on evidence that it was being written.

import { digest } from '../digest.ts';
import type { Introduction } from '../loop-messages.ts';
import type { Block } from './blocks.ts';
import type { Sight } from './sight.ts';

const marksSent = 20;
/** How long after the user sends a message its answer may first show, and count as new for that alone. */
const promptedMs = 10_000;
/** How long an answer may stand still while the site says that it is writing: such signs can get stuck. */
export const stuckMs = 30_000;

export class Visit {
  /** Not `randomUUID`, which a site served over plain HTTP lacks. */
  private readonly id = crypto.getRandomValues(new Uint32Array(4)).join('-');
  /** The last sight that had messages, and the last in which none was being written. */
  private last: Sight | undefined;
  private atRest: Sight | undefined;
  private writtenAt = 0;
  private sawSign = false;
  private promptedAt = Number.NEGATIVE_INFINITY;
  /** Of the answer that is being written, or has just been: it was seen to get longer. */
  private hasGrown = false;
  /** Of the same: it was seen to be asked for, or to be missing under its prompt. */
  private wasAwaited = false;
  /** Of the same: it takes the place of another answer to the same prompt. */
  private isRewriting = false;
  private isFresh: boolean | undefined;
  /** The identities of blocks that were seen to arrive, and have not been acted on. */
  private live = new Set<string>();

  /** When a message was sent by itself, until its answer has been dealt with. */
  askedAt: number | undefined;
  /** The user stopped the answer that is being written, or was written last. */
  isAbandoned = false;
  /** The page jumped to other messages of the chat while an answer was due, which may have come unseen. */
  isAdrift = false;
  /** When the newest answer last changed. */
  grewAt = 0;
  /** The identities of finished blocks that have left the page. */
  readonly departed = new Set<string>();
  /** By key, the number of the next attempt at each call that has left the page. */
  readonly attempts = new Map<string, number>();
  /** What farhand has put into the composer, as outbox.ts compares it. */
  inserted: string[] = [];

  /** Another answer to the same prompt was seen being written. A sign and a re-render do not show that. */
  get isRewritten(): boolean {
    return this.isRewriting && this.hasGrown;
  }

  /** The visit for a sight that this one does not cover. Under an address, that is another part of the same chat. */
  next(hasAddress: boolean): Visit {
    const visit = new Visit();
    visit.isAdrift = hasAddress && (this.isAdrift || this.askedAt !== undefined || Boolean(this.last?.isWriting));
    return visit;
  }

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
    const begins = sight.isWriting && !last?.isWriting;
    if (begins) this.isAbandoned = false;
    if (begins && last) this.isAdrift = false;
    if (last && !sight.isEmpty) this.weigh(sight, last);
    if (sight.isWriting) this.sawSign = true;
    const mayBeRewriting = last?.isWriting ? this.isRewriting : sight.isWriting;
    this.isRewriting = mayBeRewriting && this.atRest !== undefined && sight.hasPromptsOf(this.atRest);
    const newest = sight.blocks.filter((block) => block.newest);
    const isNew = (block: Block) => !last?.shows(block);
    const hasChanged = (sight.isWriting || last?.isWriting) && sight.answerLength !== last?.answerLength;
    if (sight.isWriting !== Boolean(last?.isWriting) || hasChanged || newest.some(isNew))
      this.grewAt = performance.now();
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

  /** Notes that the user has sent a message. */
  prompt(): void {
    this.promptedAt = performance.now();
    this.isAdrift = false;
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
    this.isAdrift = false;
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

  /** Gathers the evidence that the newest answer is being written now. It lasts as long as the sign and the prompt. */
  private weigh(sight: Sight, last: Sight): void {
    const { atRest } = this;
    const isSameTurn = sight.hasLastPromptOf(last);
    const goesOn = isSameTurn && last.isWriting;
    // An old answer that gives way to a longer one, as on a change of branch, has not grown.
    const wasOld = atRest?.hasPromptsOf(last) && atRest.answerLength === last.answerLength;
    const grows = !wasOld && last.answerLength !== undefined && (sight.answerLength ?? 0) > last.answerLength;
    this.hasGrown = goesOn && (this.hasGrown || grows);
    this.wasAwaited =
      (goesOn && this.wasAwaited) ||
      (isSameTurn && last.answerLength === undefined) ||
      performance.now() - this.promptedAt < promptedMs;
    if (last.isWriting && !sight.isWriting) this.promptedAt = Number.NEGATIVE_INFINITY;
  }

  private arrives(block: Block, sight: Sight): boolean {
    const { last, atRest } = this;
    if (!last || !(sight.isWriting || last.isWriting || this.askedAt !== undefined)) return false;
    if (last.showsInPlace(block) || atRest?.showsInPlace(block)) return false;
    if (last.showsStartOf(block)) return true;
    // A spinner may only mean that an old turn is loading.
    if (this.askedAt === undefined && !this.wasAwaited && !this.hasGrown) return false;
    // A sign alone is not enough: while it shows, scrolling can bring any old message to the end of
    // the page. The block must be at most one prompt on from where the conversation rested.
    if (!atRest) return sight.prompts.length <= 1 && last.blocks.length === 0;
    return !atRest.shows(block) && sight.follows(atRest);
  }
}
