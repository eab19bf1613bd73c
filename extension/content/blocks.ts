// Finds the code blocks that may hold calls. Whether they do is for the host to say.

import { readCode } from '../code/index.ts';
import type { Code } from '../code/reader.ts';
import type { Site } from '../site.ts';

export interface Block extends Code {
  element: Element;
  /**
   * The same for this block after a reload or a re-render and in another tab, and different for the
   * same text in another message. A call's key is its hash. The conversation is no part of it: the
   * host keeps each chat's keys apart, and a new chat has no id yet.
   */
  identity: string;
  /** The site shows that the block's message is still being written. */
  streaming: boolean;
}

/** Other code is none of farhand's business, and never leaves the page. */
const marker = /#\s*farhand/i;

const anyOf = (selectors: string[]) => selectors.join(',') || ':not(*)';

function outermost(selectors: string[]): Element[] {
  const selector = anyOf(selectors);
  return [...document.querySelectorAll(selector)].filter((element) => !element.parentElement?.closest(selector));
}

/** The code blocks that the assistant wrote as its answer, in order, each with its message. */
export function answerCode(site: Site): { message: Element; element: Element; code: Code }[] {
  const { assistant, user, reasoning, composer, codeBlock, codeText } = site.selectors;
  const notAnswer = anyOf([...user, ...reasoning, ...composer]);
  const anyBlock = anyOf(codeBlock);
  return outermost(assistant).flatMap((message) =>
    [...message.querySelectorAll(anyBlock)]
      .filter((element) => !element.parentElement?.closest(anyBlock) && !element.closest(notAnswer))
      .map((element) => {
        const body = codeText.map((selector) => element.querySelector(selector)).find(Boolean);
        return { message, element, code: readCode(body ?? element) };
      }),
  );
}

function messageId(site: Site, message: Element): string | undefined {
  for (const name of site.messageIdAttributes) {
    const holder = message.closest(`[${name}]`) ?? message.querySelector(`[${name}]`);
    // The attribute may hold a list that grows.
    const id = holder?.getAttribute(name)?.trim().split(/\s+/)[0];
    if (id) return id;
  }
  return undefined;
}

const follows = (later: Element, earlier: Element) =>
  Boolean(earlier.compareDocumentPosition(later) & Node.DOCUMENT_POSITION_FOLLOWING);

/**
 * What stands in for a message's id on a site that gives none: the words that it answers. Unlike a
 * position, they stay the same when older messages are loaded or dropped.
 */
function promptOf(message: Element, prompts: Element[]): string {
  const prompt = prompts.findLast((candidate) => follows(message, candidate));
  return prompt?.textContent?.replace(/\s+/g, '') ?? '';
}

/** The messages still being written: those that carry a sign, and the newest if one is elsewhere. */
function streamingMessages(site: Site, prompts: Element[]): Set<Element> {
  const signs = [...document.querySelectorAll(anyOf(site.selectors.streaming))];
  const streaming = new Set<Element>();
  if (signs.length === 0) return streaming;
  const messages = outermost(site.selectors.assistant);
  const [newest, lastPrompt] = [messages.at(-1), prompts.at(-1)];
  for (const sign of signs) {
    const owner = messages.find((message) => message.contains(sign));
    if (owner) streaming.add(owner);
    else if (newest && !(lastPrompt && follows(lastPrompt, newest))) streaming.add(newest);
  }
  return streaming;
}

export function findBlocks(site: Site): Block[] {
  const prompts = outermost(site.selectors.user);
  const streaming = streamingMessages(site, prompts);
  const seen = new Map<string, number>();
  return answerCode(site)
    .filter(({ code }) => marker.test(code.text))
    .map(({ message, element, code }) => {
      // Renderers differ in whether they keep a block's last newline. What is on screen of a partial
      // block changes as it scrolls, and names nothing.
      const content = code.whole ? code.text.trim() : '';
      const name = JSON.stringify([messageId(site, message) ?? promptOf(message, prompts), content]);
      const repeats = seen.get(name) ?? 0;
      seen.set(name, repeats + 1);
      return { ...code, element, identity: `${repeats}${name}`, streaming: streaming.has(message) };
    });
}
