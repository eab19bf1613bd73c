// Stands in for bore: it copies bytes from a port of a loopback "server" to the origin.

import { connect, createServer } from 'node:net';

const [, origin, ...flags] = process.argv.slice(2);
const server = flags[flags.indexOf('--to') + 1];
if (server !== 'localhost') throw new Error(`the server must be localhost, not ${server}`);

const edge = createServer((outer) => {
  const inner = connect(Number(origin), '127.0.0.1');
  outer.on('error', () => inner.destroy()).pipe(inner);
  inner.on('error', () => outer.destroy()).pipe(outer);
});
edge.listen(0, '127.0.0.1', () => console.log(`INFO bore_cli::client: listening at ${server}:${edge.address().port}`));
