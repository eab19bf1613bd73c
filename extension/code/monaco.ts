// Monaco. Even when every line is on screen its markup will not do: tabs are drawn as spaces, and
// wrapped lines as separate ones. Nor can a static copy be told from an editor whose model is hidden.

import { readModel } from './model.ts';
import type { CodeReader } from './reader.ts';

/** Lines are placed by their style, and stand in the document in any order. */
function linesOnScreen(element: Element): string[] {
  return [...element.querySelectorAll<HTMLElement>('.view-line')]
    .sort((a, b) => Number.parseFloat(a.style.top) - Number.parseFloat(b.style.top))
    .map((line) => line.textContent.replaceAll('\u00a0', ' '));
}

export const monaco: CodeReader = {
  accepts: (element) => element.querySelector('.view-line') !== null,
  read: (element) =>
    readModel(element.querySelector('.view-line')?.closest('.monaco-editor') ?? element, () => linesOnScreen(element)),
};

interface MonacoGlobal {
  monaco?: { editor?: { getModels(): { uri: object; getValue(): string }[] } };
}

/** Runs in the page's world. */
export function monacoModel(editor: Element): string | undefined {
  const uri = editor.getAttribute('data-uri');
  const models = (globalThis as MonacoGlobal).monaco?.editor?.getModels();
  return models?.find((model) => model.uri.toString() === uri)?.getValue();
}
