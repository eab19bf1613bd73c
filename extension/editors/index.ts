import { sleep } from '../../web/shared/transport.ts';
import type { Editor } from './editor.ts';
import { contentEditable, lexical, proseMirror, quill, slate } from './rich.ts';
import { textarea } from './textarea.ts';

const editors: Editor[] = [textarea, proseMirror, lexical, quill, slate, contentEditable];

/** How often, and how far apart, an editor is read while its commit is awaited. */
const polls = 60;
const pollMs = 25;

/** The element picks the adapter, not the site: one site may serve several kinds of composer. */
export function editorFor(element: HTMLElement): Editor | undefined {
  return editors.find((editor) => editor.accepts(element));
}

/** Editors differ in blank lines and trailing spaces, and may turn backticks into markup. */
function essence(text: string): string {
  return text
    .replace(/[`\u200b\ufeff]/g, '')
    .replaceAll('\u00a0', ' ')
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join('\n');
}

async function moveCaretToEnd(element: HTMLElement): Promise<void> {
  element.focus({ preventScroll: true });
  if (!element.isContentEditable) return;
  // Inside the last paragraph, since after it is no place that an editor's model knows.
  let last: Node = element;
  while (last.lastChild instanceof HTMLElement && last.lastChild.isContentEditable && last.lastChild.hasChildNodes()) {
    last = last.lastChild;
  }
  if (last.lastChild instanceof Text) getSelection()?.collapse(last.lastChild, last.lastChild.length);
  else getSelection()?.collapse(last, last.childNodes.length - (last.lastChild?.nodeName === 'BR' ? 1 : 0));
  // The browser would tell the editor only later, by when the text is in.
  document.dispatchEvent(new Event('selectionchange'));
  await sleep(0);
}

/**
 * Adds text at the end and reads it back. Once anything has arrived nothing more is written, since
 * that could leave two copies. `asOurs` wraps each write, whose events may look like the user's.
 */
export async function write(
  editor: Editor,
  element: HTMLElement,
  text: string,
  asOurs: (write: () => boolean) => boolean,
): Promise<'intact' | 'altered' | 'refused'> {
  const before = editor.text(element);
  for (const writer of editor.writers) {
    await moveCaretToEnd(element);
    // The browser's own editing goes to whatever has the focus.
    if (element.isContentEditable && !element.contains(document.activeElement)) return 'refused';
    const wasHeard = asOurs(() => writer(element, text));
    // An editor takes in a change, or undoes it, only after the current task, and some much later.
    for (let poll = 0; poll < (wasHeard ? polls : 1); poll++) {
      await sleep(poll === 0 ? 0 : pollMs);
      const now = editor.text(element);
      if (now !== before && essence(now).includes(essence(text))) return 'intact';
    }
    if (essence(editor.text(element)) !== essence(before)) return 'altered';
  }
  return 'refused';
}
