// Editors render only the lines, and the parts of lines, near the screen, and nothing in the markup
// proves that none is missing. The whole text is in the editor's model, which only a script in the
// page's own world can see. The two worlds talk through events, which are synchronous, and in
// strings, which are all that Firefox lets across.

import type { Code } from './reader.ts';

const questionEvent = 'farhand:model?';
const answerEvent = 'farhand:model';

const reason =
  'Only part of this block may be in the page, and its editor does not give up the rest, so it cannot be run. ' +
  'Reload the page; or copy the block into the message box, select it there and choose "Run selection".';

/** The text of the editor at `element`, or else the lines on screen, marked as not whole. */
export function readModel(element: Element, linesOnScreen: () => string[]): Code {
  let text: unknown;
  const listener = (event: Event) => {
    text = (event as CustomEvent).detail;
  };
  element.addEventListener(answerEvent, listener);
  element.dispatchEvent(new Event(questionEvent));
  element.removeEventListener(answerEvent, listener);
  return typeof text === 'string' ? { text, whole: true } : { text: linesOnScreen().join('\n'), whole: false, reason };
}

/** The half that runs in the page's world. */
export function serveModels(textOf: (element: Element) => string | undefined): void {
  const answer = ({ target }: Event) => {
    const detail = target instanceof Element ? textOf(target) : undefined;
    if (detail !== undefined) target?.dispatchEvent(new CustomEvent(answerEvent, { detail }));
  };
  document.addEventListener(questionEvent, answer, { capture: true });
}
