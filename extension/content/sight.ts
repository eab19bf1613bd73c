// The conversation as one scan found it, and how to tell whether two scans found the same one.

import type { Site } from '../site.ts';
import { type Block, findBlocks, findMessages, isStreaming, wordsOf } from './blocks.ts';

const isProperPrefix = (start: string, text: string) => text.length > start.length && text.startsWith(start);

export class Sight {
  readonly prompts: Element[] = [];
  readonly answers: Element[] = [];
  readonly blocks: Block[];
  readonly isWriting: boolean;
  /** The length of the answer that ends the page. Undefined if a prompt ends it. */
  readonly answerLength: number | undefined;
  /** The words of the last two prompts, since a re-render replaces their elements. */
  private readonly lastWords: string[];

  constructor(site: Site) {
    const messages = findMessages(site);
    for (const { element, byUser } of messages) (byUser ? this.prompts : this.answers).push(element);
    this.blocks = findBlocks(site);
    this.isWriting = isStreaming(site);
    this.answerLength = messages.at(-1)?.byUser ? undefined : this.answers.at(-1)?.textContent.length;
    this.lastWords = this.prompts.slice(-2).map(wordsOf);
  }

  get isEmpty(): boolean {
    return this.prompts.length + this.answers.length === 0;
  }

  /** Whether this is the conversation that `earlier` showed, however it was rendered since. */
  continues(earlier: Sight, hasAddress: boolean): boolean {
    const isKept = (element: Element) => element.isConnected;
    if (earlier.prompts.some(isKept) || earlier.answers.some(isKept)) return true;
    // Many chats begin with the same words, so those count only where there is nothing better.
    if ((hasAddress || earlier.blocks.length === 0) && earlier.prompts.length > 0 && this.follows(earlier)) return true;
    const identities = new Set(earlier.blocks.map(({ identity }) => identity));
    return this.blocks.some((block) => identities.has(block.identity) || earlier.showsStartOf(block));
  }

  /** Whether this is at most one prompt on from where `earlier` ended. */
  follows(earlier: Sight): boolean {
    const [prompt, words] = [earlier.prompts.at(-1), earlier.lastWords.at(-1) ?? ''];
    if (!prompt) return this.prompts.length <= 1;
    return this.prompts.slice(-2).includes(prompt) || this.lastWords.includes(words);
  }

  hasPromptsOf(earlier: Sight): boolean {
    return this.prompts.length === earlier.prompts.length && this.hasLastPromptOf(earlier);
  }

  hasLastPromptOf(earlier: Sight): boolean {
    return this.lastWords.at(-1) === earlier.lastWords.at(-1);
  }

  shows({ identity }: Block): boolean {
    return this.blocks.findLast((block) => block.identity === identity) !== undefined;
  }

  /** Whether the block's own element of the page held the same text, under whatever identity. */
  showsInPlace({ message, text }: Block): boolean {
    return this.blocks.some((block) => block.message === message && block.text === text);
  }

  showsStartOf({ message, messageKey, text }: Block): boolean {
    return this.blocks.some(
      (part) =>
        part.streaming &&
        part.whole &&
        (part.message === message || part.messageKey === messageKey) &&
        isProperPrefix(part.text.trim(), text.trim()),
    );
  }
}
