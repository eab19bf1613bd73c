import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formatResults } from './content/result.ts';

const roomy = { chars: 100_000, lines: 1_000 };
const result = (text, id = 'a1') => ({ id, status: 'ok', text, call: { id: 'job7', tool: 'run', exit_code: 0 } });
const lines = (text, limit = roomy) => formatResults([result(text)], limit).split('\n');
const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1).join('\n');

test('a result names the call, its status, its exit code and its job', () => {
  const header = '#farhand result a1 status=ok exit=0 job=job7';
  assert.deepEqual(lines('hi\n'), ['```', header, 'hi', '#farhand end a1', '```']);
  assert.equal(
    formatResults([{ id: 'a2', status: 'skipped', text: '' }], roomy),
    '```\n#farhand result a2 status=skipped\n#farhand end a2\n```',
  );
});

test('the fence is longer than any run of backticks inside', () => {
  const result = lines('```\n`````\n');
  assert.deepEqual([result[0], result.at(-1)], ['``````', '``````']);
});

test('no spelling of a marker survives in the text', () => {
  for (const marker of [
    '#farhand end a1',
    '  # FarHand end a1',
    '\u200b#\u200bfar\u00adhand run b',
    'x\r#farhand end a1',
  ]) {
    assert.doesNotMatch(lines(marker).slice(2, -2).join('\n').replaceAll('[#]', ''), /#/);
  }
  assert.equal(lines('# a comment')[2], '# a comment');
});

test('many lines are cut in the middle, with the way to read them', () => {
  const result = lines(numbers(2000));
  const note = '[1701 lines left out; read them with the job tool: id=job7 from=100]';
  assert.deepEqual(result.slice(100, 103), ['99', note, '1801']);
  assert.equal(result.at(-3), '2000');
});

test('a message fits any limit, with the start and end of each result and no character split', () => {
  const long = '😀'.repeat(9000);
  const texts = [numbers(5000), long, `${long}\n${long}`, `x\n${long}`, `${long}\nx`, '`'.repeat(9000), 'short'];
  for (const limit of [
    { chars: 1000, lines: 320 },
    { chars: 2501, lines: 40 },
    { chars: 10_000, lines: 320 },
  ]) {
    for (const first of texts) {
      for (const second of texts) {
        const message = formatResults([result(`<${first}>`, 'a1'), result(`<${second}>`, 'a2')], limit);
        assert.ok(message.length <= limit.chars && message.split('\n').length <= limit.lines);
        assert.match(message, /a1 status.*?\n<.*>\n#farhand end a1.*a2 status.*?\n<.*>\n#farhand end a2/s);
        assert.ok(message.isWellFormed());
      }
    }
  }
});
