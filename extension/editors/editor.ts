/** One composer on the page, whatever kind of editor it is. */
export interface Editor {
  text(): string;
  /** Adds text at the end, in a way that reaches the editor's own state. */
  append(text: string): void;
}

/** Returns an editor for the element if it is of the adapter's kind. */
export type Adapter = (element: HTMLElement) => Editor | undefined;
