export interface Code {
  text: string;
  /** False when `text` is only the part that is on screen. Such code must never run. */
  whole: boolean;
}

/** Reads the text of one kind of code renderer. */
export interface CodeReader {
  accepts(element: Element): boolean;
  read(element: Element): Code;
}
