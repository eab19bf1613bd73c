// Some renderers draw spaces as U+00A0, which a shell takes for part of a word. A model may also
// mean one, as in a file that it writes, so they are changed only where they look like the page's.

const marker = /^\s*[#＃]\s*farhand\s/i;
/** Between a marker's own words, where no model means one. */
const inMarker = /^\s*[#＃]\s*farhand(?:\s+\w+)?\s*\u00a0/i;

const ordinary = (text: string) => text.replaceAll('\u00a0', ' ');

export function restoreSpaces(code: string): string {
  if (!code.includes('\u00a0')) return code;
  const lines = code.split('\n');
  if (lines.some((line) => inMarker.test(line))) return ordinary(code);
  if (lines.some((line) => line.includes(' ') && !marker.test(line))) return code;
  return lines.map((line) => (marker.test(line) ? line : ordinary(line))).join('\n');
}
