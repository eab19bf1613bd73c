// What all of farhand's elements in a page have in common.

import { h } from '../../web/shared/dom.ts';
import liveViewCss from '../../web/shared/live-view.css';
import css from './style.css';

// A constructed sheet, unlike a <style>, is beyond the reach of the page's content security policy.
const sheet = new CSSStyleSheet();
sheet.replaceSync(liveViewCss + css);

/** An element whose contents the page can neither read nor click. */
export function shadowed(tag: string, content: HTMLElement): HTMLElement {
  const element = document.createElement(tag);
  const root = element.attachShadow({ mode: 'closed' });
  root.adoptedStyleSheets = [sheet];
  root.append(content);
  return element;
}

/** A button that answers only to the user, and to a double click once. */
export function button(label: string, action: () => void): HTMLButtonElement {
  const element = h('button', { type: 'button' }, label);
  element.addEventListener('click', (event) => {
    event.stopPropagation();
    if (event.isTrusted && event.detail <= 1) action();
  });
  return element;
}
