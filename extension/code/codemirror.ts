// CodeMirror 6 renders only the lines, and the parts of lines, near the screen, and nothing in the
// markup proves that none is missing. The whole text is in the editor's model, which only a script in
// the page's own world can see; the two worlds talk through events, which are synchronous.

import type { CodeReader } from './reader.ts';

const questionEvent = 'farhand:codemirror?';
const answerEvent = 'farhand:codemirror';

function askModel(content: Element): string | undefined {
  let text: unknown;
  const listener = (event: Event) => {
    text = (event as CustomEvent).detail;
  };
  content.addEventListener(answerEvent, listener);
  content.dispatchEvent(new Event(questionEvent));
  content.removeEventListener(answerEvent, listener);
  return typeof text === 'string' ? text : undefined;
}

export const codeMirror: CodeReader = {
  // Static markup that only borrows the class names has neither lines nor gaps.
  accepts: (element) => element.querySelector('.cm-line, .cm-gap') !== null,
  read(element) {
    const text = askModel(element.querySelector('.cm-content') ?? element);
    if (text !== undefined) return { text, whole: true };
    const lines = Array.from(element.querySelectorAll('.cm-line'), (line) => line.textContent);
    return { text: lines.join('\n'), whole: false };
  },
};

/** CodeMirror's private link from its content element to its view; `cmView` in older releases. */
type Content = Partial<Record<'cmTile' | 'cmView', { view?: { state: { doc: object } } }>> & EventTarget;

/** The half that runs in the page's world. */
export function serveCodeMirror(): void {
  const answer = (event: Event) => {
    const content = event.target as Content;
    const view = (content.cmTile ?? content.cmView)?.view;
    if (view) content.dispatchEvent(new CustomEvent(answerEvent, { detail: view.state.doc.toString() }));
  };
  document.addEventListener(questionEvent, answer, { capture: true });
}
