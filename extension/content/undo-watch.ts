// An undo happens outside the page, to a call that has ended and that nobody follows any more. So a
// toolbar looks again when there may have been one.

import { undoMade } from '../messages.ts';

const news = new EventTarget();
const tell = () => news.dispatchEvent(new Event('news'));

chrome.runtime.onMessage.addListener(({ name }: { name?: string }) => {
  if (name === undoMade) tell();
});
// The worker does not hear of an undo in the dashboard or a terminal, but the user comes back from there.
addEventListener('focus', (event) => event.isTrusted && tell());

/** Calls `look` after each such moment, once `element` is in sight: a long chat asks only about what it shows. */
export function watchForUndo(element: Element, look: () => void, signal: AbortSignal): void {
  const sight = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    sight.disconnect();
    look();
  });
  news.addEventListener('news', () => sight.observe(element), { signal });
  signal.addEventListener('abort', () => sight.disconnect());
}
