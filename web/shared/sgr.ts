// Select Graphic Rendition: the escape sequence that sets colour and weight.

/** Styles are never changed in place, so cells share them and compare them by identity. */
export interface Style {
  /** A CSS colour. The first sixteen are variables of live-view.css. */
  readonly foreground?: string;
  readonly background?: string;
  readonly bold?: boolean;
  readonly dim?: boolean;
  readonly italic?: boolean;
  readonly underline?: boolean;
  readonly inverse?: boolean;
  readonly strike?: boolean;
}

export const plain: Style = {};

const switches: Record<number, Style> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  9: { strike: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  29: { strike: false },
  39: { foreground: undefined },
  49: { background: undefined },
};

/** Returns `style` as changed by the parameters of one sequence, such as "1;38;5;208". */
export function applySgr(style: Style, parameters: string): Style {
  const queue = parameters.split(';');
  for (let next = queue.shift(); next !== undefined; next = queue.shift()) {
    const [code = 0, ...details] = next.split(':').map(Number);
    style = code === 0 ? plain : { ...style, ...change(code, details, queue) };
  }
  return style;
}

function change(code: number, details: number[], queue: string[]): Style | undefined {
  if (code === 4 && details[0] === 0) return { underline: false };
  if (code >= 30 && code <= 37) return { foreground: indexed(code - 30) };
  if (code >= 40 && code <= 47) return { background: indexed(code - 40) };
  if (code >= 90 && code <= 97) return { foreground: indexed(code - 90 + 8) };
  if (code >= 100 && code <= 107) return { background: indexed(code - 100 + 8) };
  if (code !== 38 && code !== 48 && code !== 58) return switches[code];

  // An extended colour's numbers follow after colons, or else as the next parameters.
  const [kind, ...values] = details.length > 0 ? details : queue.splice(0, queue[0] === '5' ? 2 : 4).map(Number);
  const colour = kind === 5 ? indexed(values[0] ?? 0) : rgb(values.slice(-3));
  if (code === 58) return undefined; // the underline's own colour
  return code === 38 ? { foreground: colour } : { background: colour };
}

function indexed(index: number): string {
  if (index < 16) return `var(--ansi-${index})`;
  if (index >= 232) return rgb(Array(3).fill(8 + 10 * (index - 232)));
  const levels = [36, 6, 1].map((place) => Math.floor((index - 16) / place) % 6);
  return rgb(levels.map((level) => (level === 0 ? 0 : 55 + 40 * level)));
}

function rgb([red = 0, green = 0, blue = 0]: number[]): string {
  return `rgb(${red} ${green} ${blue})`;
}
