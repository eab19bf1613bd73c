import type { Adapter, Editor } from './editor.ts';
import { proseMirror } from './prosemirror.ts';
import { textarea } from './textarea.ts';

const adapters: Adapter[] = [textarea, proseMirror];

/** The element picks the adapter, not the site: one site may serve several kinds of composer. */
export function editorFor(element: HTMLElement): Editor | undefined {
  return adapters.map((adapt) => adapt(element)).find(Boolean);
}
