import { HostError, request, type Transport } from '../../shared/transport.ts';

/** Types into a call and resizes its terminal, one request at a time, so that keys arrive in order. */
export class CallControl {
  readonly #transport: Transport;
  readonly #path: string;
  #last: Promise<unknown> = Promise.resolve();
  /** The keys that wait for the request before them. */
  #batch: { text: string; sent: Promise<void> } | undefined;

  constructor(transport: Transport, id: string) {
    this.#transport = transport;
    this.#path = `/v1/calls/${encodeURIComponent(id)}`;
  }

  /** A failure is not retried: the keys may have arrived, and late ones may answer another question. */
  type(text: string): Promise<void> {
    this.#batch ??= { text: '', sent: this.#enqueue(() => this.#sendBatch()) };
    this.#batch.text += text;
    return this.#batch.sent;
  }

  resize(cols: number, rows: number): Promise<void> {
    return this.#enqueue(() => request(this.#transport, 'POST', `${this.#path}/resize`, { body: { cols, rows } }));
  }

  async #sendBatch(): Promise<void> {
    const body = this.#batch?.text;
    this.#batch = undefined;
    const reply = await this.#transport({ method: 'POST', path: `${this.#path}/input`, body });
    if (reply.status !== 200) throw new HostError(reply);
  }

  #enqueue(send: () => Promise<void>): Promise<void> {
    const sent = this.#last.then(send, send);
    this.#last = sent;
    return sent;
  }
}
