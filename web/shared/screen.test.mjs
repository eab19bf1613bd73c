import assert from 'node:assert/strict';
import { test } from 'node:test';
import { maxColumns, maxLines, Screen } from './screen.ts';

const encode = (text) => new TextEncoder().encode(text);
const textOf = (line) => line.runs().reduce((text, run) => text + run.text, '');
const linesOf = (screen) => screen.lines.map(textOf);

function screenAfter(output) {
  const screen = new Screen();
  screen.write(encode(output));
  return screen;
}

const cases = {
  'lines from a terminal or a pipe': ['a\r\n\r\nb\nc\n', ['a', '', 'b', 'c']],
  'a carriage return overwrites': ['100 files\r5', ['500 files']],
  'a progress bar collapses': ['10%\r\x1b[K50%\r\x1b[2Kok', ['ok']],
  'backspace stops at the margin': ['ab\b\b\b\bX', ['Xb']],
  'tabs stop every eight columns': ['a\tb', ['a       b']],
  'cursor up redraws': ['a 1\nb 1\n\x1b[2Aa 2\n\x1b[Kb 2\n', ['a 2', 'b 2']],
  'erase below': ['a\nb\nc\x1b[2F\x1b[Jz', ['z']],
  'erase to the cursor': ['abcd\x1b[2G\x1b[1K', ['  cd']],
  'erase characters': ['abcd\r\x1b[2X', ['  cd']],
  'clear the screen': ['old\nold\n\x1b[H\x1b[2J\x1b[3Jnew', ['new']],
  'save and restore the cursor': ['a\x1b7bc\nd\x1b8X', ['aXc', 'd']],
  'titles and links are dropped': ['\x1b]0;title\x07\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\', ['link']],
  'private modes and character sets are dropped': ['\x1b[?25l\x1b(Ba\x1b[>4;2m\x07\x00b', ['ab']],
  'characters of several bytes': ['é漢😀\b!', ['é漢!']],
};

for (const [name, [output, want]] of Object.entries(cases)) {
  test(name, () => {
    assert.deepEqual(linesOf(screenAfter(output)), want);
    const byteByByte = new Screen();
    for (const byte of encode(output)) byteByByte.write(Uint8Array.of(byte));
    assert.deepEqual(linesOf(byteByByte), want);
  });
}

test('colours and weights', () => {
  const styles = {
    '1;31': { bold: true, foreground: 'var(--ansi-1)' },
    '94;102': { foreground: 'var(--ansi-12)', background: 'var(--ansi-10)' },
    '38;5;208;4': { foreground: 'rgb(255 135 0)', underline: true },
    '48;5;232': { background: 'rgb(8 8 8)' },
    '38;2;1;0;3;3': { foreground: 'rgb(1 0 3)', italic: true },
    '38:2::1:2:3': { foreground: 'rgb(1 2 3)' },
    '58;5;1': {},
    '1;31;': {},
  };
  for (const [parameters, style] of Object.entries(styles)) {
    const [line] = screenAfter(`\x1b[${parameters}mx`).lines;
    assert.deepEqual(line.runs(), [{ text: 'x', style }], parameters);
  }
});

test('each stream keeps its own style and half-read sequence', () => {
  const screen = screenAfter('\x1b[3');
  screen.write(encode('err'), 'stderr');
  screen.write(encode('2mout'));
  assert.deepEqual(screen.lines[0].runs(), [
    { text: 'err', style: { foreground: 'var(--stderr)' } },
    { text: 'out', style: { foreground: 'var(--ansi-2)' } },
  ]);
});

test('lines, their length and the cursor are bounded', () => {
  const tall = screenAfter(Array.from({ length: maxLines + 5 }, (_, n) => n).join('\n'));
  assert.deepEqual([tall.lines.length, tall.forgotten, textOf(tall.lines[0])], [maxLines, 5, '5']);

  const wide = screenAfter('x'.repeat(maxColumns + 1));
  assert.deepEqual(linesOf(wide), ['x'.repeat(maxColumns), 'x']);

  const wild = screenAfter('\x1b[999999999;999999999Hx\x1b[999999999Ay');
  assert.equal(wild.lines.length, 41);
});

test('an unterminated title does not hide the rest for ever', () => {
  assert.equal(linesOf(screenAfter(`\x1b]${'x'.repeat(70_000)}\nseen`)).at(-1), 'seen');
});

test('only edited lines are marked as changed', () => {
  const screen = screenAfter('a\nb\nc');
  for (const line of screen.lines) line.changed = false;
  screen.write(encode('\x1b[AX'));
  assert.deepEqual(
    screen.lines.map((line) => line.changed),
    [false, true, false],
  );
});

test('an interruption cuts off what came before it', () => {
  const screen = screenAfter('half\x1b]0;tit');
  screen.interrupt('skipped');
  screen.write(encode('\x1b[5Anew'));
  assert.deepEqual(linesOf(screen), ['half', 'skipped', 'new']);
});
