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

/** Each of the assistant's messages, oldest first, with the user's message that it answers. */
function promptsByAnswer(site: Site): Map<Element, Element | undefined> {
  const prompts = outermost(site.selectors.user).values();
  let [last, next]: (Element | undefined)[] = [undefined, prompts.next().value];
  return new Map(
    outermost(site.selectors.assistant).map((message) => {
      while (next && follows(message, next)) [last, next] = [next, prompts.next().value];
      return [message, last];
    }),
  );
}

/** The assistant's newest message, unless the user has written since. */
function lastWord(site: Site, messages: Element[]): Element | undefined {
  const [message, prompt] = [messages.at(-1), outermost(site.selectors.user).at(-1)];
  return message && prompt && follows(prompt, message) ? undefined : message;
}

/** The messages still being written: those that carry a sign, and the newest if one is elsewhere. */
function streamingMessages(site: Site, messages: Element[]): Set<Element> {
  const streaming = new Set<Element>();
  for (const sign of document.querySelectorAll(anyOf(site.selectors.streaming))) {
    const message = messages.find((message) => message.contains(sign)) ?? lastWord(site, messages);
    if (message) streaming.add(message);
  }
  return streaming;
}

export function findBlocks(site: Site): Block[] {
  const prompts = promptsByAnswer(site);
  const streaming = streamingMessages(site, [...prompts.keys()]);
  const seen = new Map<string, number>();
  return answerCode(site)
    .filter(({ code }) => marker.test(code.text))
    .map(({ message, element, code }) => {
      // Renderers differ in whether they keep a block's last newline. What is on screen of a partial
      // block changes as it scrolls, and names nothing.
      const content = code.whole ? code.text.trim() : '';
      // Where a site gives no id, the words that the message answers stand in. Unlike a position,
      // they stay the same when older messages are loaded or dropped.
      const origin = messageId(site, message) ?? prompts.get(message)?.textContent.replace(/\s+/g, '') ?? '';
      const name = JSON.stringify([origin, content]);
      const repeats = seen.get(name) ?? 0;
      seen.set(name, repeats + 1);
      return { ...code, element, identity: `${repeats}${name}`, streaming: streaming.has(message) };
    });
}
