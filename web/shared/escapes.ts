/** Receives what an `EscapeParser` finds. */
export interface Terminal {
  print(character: string): void;
  control(character: string): void;
  /** A control sequence, such as ESC [ 2 K. */
  sequence(parameters: string, final: string): void;
}

const esc = '\x1b';
const maxParameters = 256;
// Without a limit, one stray introducer in binary output would hide all that follows.
const maxString = 1 << 16;

/** Splits one stream of bytes into text, controls and sequences, wherever the writes happen to be cut. */
export class EscapeParser {
  readonly #terminal: Terminal;
  readonly #decoder = new TextDecoder();
  #state: 'text' | 'escape' | 'sequence' | 'string' = 'text';
  #parameters = '';
  #stringLength = 0;

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
  }

  write(bytes: Uint8Array): void {
    for (const character of this.#decoder.decode(bytes, { stream: true })) {
      if (character === esc) {
        this.#state = 'escape';
        this.#parameters = '';
      } else if (this.#state === 'string') {
        // Titles, links and clipboard writes are dropped. They end at BEL, or at ESC \ by way of the branch above.
        if (character === '\x07' || ++this.#stringLength > maxString) this.#state = 'text';
      } else if (character < ' ' || (character >= '\x7f' && character <= '\x9f')) {
        this.#terminal.control(character);
      } else if (this.#state === 'text') {
        this.#terminal.print(character);
      } else if (this.#state === 'escape') {
        this.#escape(character);
      } else {
        this.#sequence(character);
      }
    }
  }

  #escape(character: string): void {
    if (character <= '/') {
      this.#parameters = character; // an intermediate, as in ESC ( B
    } else if (this.#parameters !== '') {
      this.#state = 'text';
    } else if (character === '[') {
      this.#state = 'sequence';
    } else if (']PX^_'.includes(character)) {
      this.#state = 'string';
      this.#stringLength = 0;
    } else {
      this.#state = 'text';
      const equivalent = { '7': 's', '8': 'u', M: 'A' }[character];
      if (equivalent) this.#terminal.sequence('', equivalent);
    }
  }

  #sequence(character: string): void {
    if (character < '@' && this.#parameters.length < maxParameters) {
      this.#parameters += character;
      return;
    }
    this.#state = 'text';
    // Private sequences (hide the cursor, paste mode) mean nothing to a view that takes no input.
    if (/^[\d;:]*$/.test(this.#parameters)) this.#terminal.sequence(this.#parameters, character);
  }
}
