// CodeMirror 6.

import { readModel } from './model.ts';
import type { CodeReader } from './reader.ts';

export const codeMirror: CodeReader = {
  // Static markup that only borrows the class names has neither lines nor gaps.
  accepts: (element) => element.querySelector('.cm-line, .cm-gap') !== null,
  read: (element) =>
    readModel(element.querySelector('.cm-content') ?? element, () =>
      Array.from(element.querySelectorAll('.cm-line'), (line) => line.textContent),
    ),
};

/** CodeMirror's private link from its content element to its view; `cmView` in older releases. */
type Content = Element & Partial<Record<'cmTile' | 'cmView', { view?: { state: { doc: object } } }>>;

/** Runs in the page's world. */
export function codeMirrorModel(content: Content): string | undefined {
  return (content.cmTile ?? content.cmView)?.view?.state.doc.toString();
}
