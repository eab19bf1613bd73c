import assert from 'node:assert/strict';
import { test } from 'node:test';
import { followCall } from './follow.ts';

const piece = 256 << 10;
const json = (status, value) => ({ status, headers: {}, body: Buffer.from(JSON.stringify(value)) });
const noise = (length) => Buffer.from(Array.from({ length }, (_, n) => n % 251));

/** A host with one call, which is running when first asked about and ended after that. */
function hostWith({ stdout, stderr, firstKept = 0 }) {
  let asked = 0;
  return async ({ path }) => {
    const { pathname, searchParams: query } = new URL(path, 'http://host.invalid');
    if (pathname === '/v1/calls/c1') {
      const status = asked++ === 0 ? 'running' : 'ok';
      return json(200, { id: 'c1', status, args: { pty: !stderr }, output_bytes: status === 'ok' ? stdout.length : 0 });
    }
    assert.equal(query.get('limit'), `${piece}`);
    const log = query.get('stream') === 'stderr' ? stderr : stdout;
    const offset = Math.max(Number(query.get('offset')), firstKept);
    const headers = { 'Farhand-Offset': `${offset}`, 'farhand-end': `${log.length}` };
    return { status: 200, headers, body: log.subarray(offset, offset + piece) };
  };
}

async function follow(transport) {
  const seen = { statuses: [], stdout: Buffer.of(), stderr: Buffer.of(), skips: [], links: [] };
  seen.call = await followCall(transport, 'c1', {
    onCall: (call) => seen.statuses.push(call.status),
    onOutput(bytes, stream) {
      seen[stream] = Buffer.concat([seen[stream], bytes]);
    },
    onSkip: (count) => seen.skips.push(count),
    onLink: (error) => seen.links.push(error?.message),
  });
  return seen;
}

test('delivers both streams whole, and then the final call', async () => {
  const logs = { stdout: noise(2 * piece + 7), stderr: noise(9) };
  const { call, statuses, stdout, stderr, skips, links } = await follow(hostWith(logs));
  assert.deepEqual({ stdout, stderr }, logs);
  assert.deepEqual([call.status, statuses, skips, links], ['ok', ['running', 'ok'], [], []]);
});

test('an outage loses and doubles nothing', async () => {
  const stdout = noise(3 * piece);
  const host = hostWith({ stdout });
  const failures = [() => Promise.reject(new Error('cut')), () => json(503, { error: 'the host is offline' })];
  const seen = await follow((request) =>
    request.path.includes(`offset=${piece}&`) && failures.length > 0 ? failures.shift()() : host(request),
  );
  assert.deepEqual(seen.stdout, stdout);
  assert.deepEqual(seen.links, ['cut', undefined]);
});

test('jumps ahead when megabytes behind, and accounts for every byte', async () => {
  const stdout = noise(20 * piece);
  const seen = await follow(hostWith({ stdout }));
  assert.deepEqual(seen.skips, [18 * piece]);
  assert.deepEqual(seen.stdout, Buffer.concat([stdout.subarray(0, piece), stdout.subarray(-piece)]));
});

test('reports bytes that the host dropped', async () => {
  const seen = await follow(hostWith({ stdout: Buffer.from('gone, kept'), firstKept: 6 }));
  assert.deepEqual([seen.skips, `${seen.stdout}`], [[6], 'kept']);
});

test('a refusal is final', async () => {
  const refusing = async () => json(404, { error: 'there is no such call' });
  await assert.rejects(follow(refusing), { status: 404, message: 'there is no such call' });
});

test('an abort ends the retries', async () => {
  const controller = new AbortController();
  const following = followCall(() => Promise.reject(new Error('cut')), 'c1', {
    signal: controller.signal,
    onLink: () => controller.abort(),
  });
  await assert.rejects(following, { name: 'AbortError' });
});
