import { h } from './dom.ts';

/** Longer than it takes a person to notice a change and hold back a click. */
const steadyMs = 500;
const lookMs = 100;

/**
 * Makes a button that works only once it has stood still and in sight for a moment, so that a click meant for
 * something else does not land on it when it appears or shifts. It watches its place until `signal` aborts.
 */
export function steadyButton(label: string, signal: AbortSignal, onPress: () => void): HTMLButtonElement {
  const button = h('button', { type: 'button', 'aria-disabled': 'true' }, label);
  let place = '';
  let since = Number.POSITIVE_INFINITY;

  function isSteady(): boolean {
    const { x, y, width } = button.getBoundingClientRect();
    const now = document.hidden || width === 0 ? '' : [screenX, screenY, x, y].join();
    if (now === '' || now !== place) since = performance.now();
    place = now;
    const steady = performance.now() - since >= steadyMs;
    button.ariaDisabled = steady ? null : 'true';
    return steady;
  }

  // A click looks again, since the button may have moved after the last look.
  button.addEventListener('click', (event) => event.detail <= 1 && isSteady() && onPress());
  document.addEventListener('visibilitychange', isSteady, { signal });
  const timer = setInterval(isSteady, lookMs);
  signal.addEventListener('abort', () => clearInterval(timer));
  return button;
}
