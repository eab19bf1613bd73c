// The block that carries a call's result back to the model.

import type { Call } from '../../web/shared/call.ts';

/** Rich editors take time by the line, not the character: a few thousand freeze the tab. */
const headLines = 100;
const tailLines = 200;

/** The "#" of anything that a forgiving parser, or the model, could take for a marker. */
const marker = /#(?=[\s\p{C}]*f\p{C}*a\p{C}*r\p{C}*h\p{C}*a\p{C}*n\p{C}*d)/giu;

function shorten(lines: string[], job: string): string[] {
  const cut = lines.length - headLines - tailLines;
  if (cut <= 1) return lines;
  const note = `[${cut} lines left out; job ${job} has them all]`;
  return [...lines.slice(0, headLines), note, ...lines.slice(-tailLines)];
}

/** Whatever the call printed, it can neither close the fence nor pose as a marker line. */
export function formatResult(id: string, call: Pick<Call, 'id' | 'status' | 'exit_code' | 'text'>): string {
  const text = call.text.replace(marker, '[#]').replace(/\r?\n$/, '');
  const exit = call.exit_code === null ? '' : ` exit=${call.exit_code}`;
  const body = [
    `#farhand result ${id} status=${call.status}${exit} job=${call.id}`,
    ...(text ? shorten(text.split(/\r\n?|\n/), call.id) : []),
    `#farhand end ${id}`,
  ].join('\n');
  const longestRun = (body.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = '`'.repeat(Math.max(3, longestRun + 1));
  return `${fence}\n${body}\n${fence}`;
}
