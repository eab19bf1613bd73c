import type { Call } from '../../shared/call.ts';
import { save } from '../http.ts';
import type { ViewContext } from '../view.ts';

/** Saves what a call has printed so far, byte for byte. A line marks each gap, and where a separate stderr begins. */
export async function downloadLog(context: ViewContext, id: string): Promise<void> {
  const path = `/v1/calls/${encodeURIComponent(id)}`;
  const call: Call = await (await context.fetch(`${path}?wait=0`)).json();
  const parts: BlobPart[] = [];

  async function read(query: string, size: number): Promise<void> {
    for (let next = 0; next < size; ) {
      const response = await context.fetch(`${path}/output?offset=${next}&wait=0${query}`);
      const offset = Number(response.headers.get('Farhand-Offset') ?? next);
      const piece = await response.blob();
      if (offset > next) parts.push(`\n[farhand: ${offset - next} bytes were not kept]\n`);
      else if (piece.size === 0) return;
      parts.push(piece);
      next = offset + piece.size;
    }
  }

  await read('', call.output_bytes);
  if (call.stderr_bytes) {
    parts.push('\n[farhand: stderr]\n');
    await read('&stream=stderr', call.stderr_bytes);
  }
  save(parts, `farhand-${id}.log`);
}
