import type { Adapter } from './editor.ts';

export const textarea: Adapter = (element) => {
  if (!(element instanceof HTMLTextAreaElement)) return undefined;
  return {
    text: () => element.value,
    append(text) {
      // A content script's setter is the browser's own, not the one that React puts in its place to
      // hide assignments, so the event that follows counts as a change.
      element.value += text;
      element.dispatchEvent(new InputEvent('input', { bubbles: true, inputType: 'insertText', data: text }));
      element.focus({ preventScroll: true });
      element.scrollTop = element.scrollHeight;
    },
  };
};
