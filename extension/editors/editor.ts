/**
 * One way to add text at the end of an editor, so that it reaches the editor's own state. It returns
 * false if the editor plainly ignored it.
 */
export type Writer = (element: HTMLElement, text: string) => boolean;

/** One kind of editor. */
export interface Editor {
  accepts(element: HTMLElement): boolean;
  text(element: HTMLElement): string;
  /** Empty if the caret is elsewhere. */
  textBeforeCaret(element: HTMLElement): string;
  /** Puts text at the caret, at once. */
  type(element: HTMLElement, text: string): void;
  /** Best first. The next is tried only if nothing arrived. */
  writers: Writer[];
  /** The most lines that it takes at once without freezing the page. */
  maxLines: number;
}
