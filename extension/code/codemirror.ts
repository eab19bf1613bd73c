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

/**
 * Runs in the page's world. Whether `content` is mere markup, with no view and nothing left out. Any
 * property but a framework's, which begin with "_", may be the link to a view under a newer name.
 */
export function isStaticCodeMirror(content: Element): boolean {
  const mayHaveView = Object.getOwnPropertyNames(content).some((name) => !name.startsWith('_'));
  // Folds, and the gaps within a long line, are widgets that cannot be edited.
  const omission = content.querySelector('.cm-gap, [contenteditable="false"]');
  return content.matches('.cm-content') && !mayHaveView && !omission;
}
