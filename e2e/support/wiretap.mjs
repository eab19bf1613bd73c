// Records every byte that enters or leaves a relay, by standing in front of it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** Returns `relay` under another address. `heard()` gives what went each way of each connection. */
export async function tap(t, relay) {
  const recordings = [];
  const sockets = [];
  const server = createServer((client) => {
    const upstream = connect(relay.port, '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      const chunks = [];
      recordings.push(chunks);
      sockets.push(from);
      from.on('data', (chunk) => chunks.push(chunk)).on('error', () => to.destroy());
      from.pipe(to);
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    token: relay.token,
    heard: () => recordings.map((chunks) => decode(Buffer.concat(chunks))),
  };
}

/** Splits a recording into its first HTTP head and the rest, with WebSocket framing and masks taken off. */
function decode(bytes) {
  const end = bytes.indexOf('\r\n\r\n') + 4;
  const head = bytes.subarray(0, end).toString('latin1');
  const rest = bytes.subarray(end);
  if (!/^upgrade: websocket/im.test(head)) return { head, body: rest, wasMasked: false };
  return { head, body: Buffer.concat([...payloads(rest)]), wasMasked: Boolean(rest[1] & 0x80) };
}

function* payloads(bytes) {
  for (let at = 0; at + 2 <= bytes.length; ) {
    assert.equal(bytes[at] & 0x40, 0, 'a compressed frame would hide plain text from a search');
    const isMasked = bytes[at + 1] & 0x80;
    let length = bytes[at + 1] & 0x7f;
    at += 2;
    const extension = { 126: 2, 127: 8 }[length] ?? 0;
    if (at + extension > bytes.length) return;
    if (extension) length = extension === 2 ? bytes.readUInt16BE(at) : Number(bytes.readBigUInt64BE(at));
    at += extension;
    const mask = isMasked ? bytes.subarray(at, at + 4) : Buffer.alloc(4);
    if (isMasked) at += 4;
    yield Uint8Array.from(bytes.subarray(at, at + length), (byte, index) => byte ^ mask[index % 4]);
    at += length;
  }
}
