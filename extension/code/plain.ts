import type { CodeReader } from './reader.ts';

/** Code that is all in the document. `textContent` will not do, because it drops `<br>`. */
export const plain: CodeReader = {
  accepts: () => true,
  read(element) {
    if (!element.querySelector('br')) return { text: element.textContent ?? '', whole: true };
    let text = '';
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      text += node.nodeName === 'BR' ? '\n' : (node.nodeValue ?? '');
    }
    return { text, whole: true };
  },
};
