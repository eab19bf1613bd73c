import type { Adapter } from './editor.ts';

/**
 * ProseMirror and Tiptap, and any other editable element that follows the browser's own editing.
 * A synthetic paste would lose blank lines, and some sites turn a long one into an attachment.
 */
export const proseMirror: Adapter = (element) => {
  if (!element.isContentEditable) return undefined;
  return {
    text: () => element.textContent,
    append(text) {
      element.focus({ preventScroll: true });
      const selection = getSelection();
      selection?.selectAllChildren(element);
      selection?.collapseToEnd();
      document.execCommand('insertText', false, text);
    },
  };
};
