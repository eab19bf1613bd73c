import assert from 'node:assert/strict';
import { test } from 'node:test';
import { diffLines } from './diff.ts';

const signs = { same: ' ', removed: '-', added: '+', folded: '' };
const show = (before, after) => diffLines(before, after).map(({ kind, text }) => signs[kind] + text);
const numbered = (count, name) => Array.from({ length: count }, (_, n) => `${name}${n}\n`).join('');

test('lines that stay are kept between those that change', () => {
  assert.deepEqual(show('a\nb\nc\nd\n', 'x\nb\nd\ny\n'), ['-a', '+x', ' b', '-c', ' d', '+y']);
  assert.deepEqual(show('a\na\n', 'a\n'), [' a', '-a']);
});

test('an empty side has no lines, and a lost last newline shows', () => {
  assert.deepEqual(show('', 'a\n'), ['+a']);
  assert.deepEqual(show('a', ''), ['-a']);
  assert.deepEqual(show('a\n', 'a'), [' a', '-']);
});

test('a long unchanged stretch is folded', () => {
  const same = numbered(10, 's');
  assert.deepEqual(show(`${same}a`, `${same}b`), ['… 7 unchanged lines', ' s7', ' s8', ' s9', '-a', '+b']);
});

test('texts too long to align lose no line', () => {
  const lines = show(numbered(100_000, 'a'), numbered(100_000, 'b'));
  assert.deepEqual([lines.length, lines[99_999], lines[100_000]], [200_000, '-a99999', '+b0']);
});
