import { type Bytes, concat } from './bytes.ts';
import { decodeFrame, type Frame, prologue, version } from './frame.ts';
import { type Ciphers, generateIdentity, handshake } from './noise.ts';

const closeReasons: Record<number, string> = {
  4001: 'The host and the extension speak different versions. Update both to the same release.',
  4002: 'The host at this address has another key than the one paired. Run "farhand pair" and pair again.',
};

/** A WebSocket to a host, read one message at a time. */
export class Socket {
  readonly #socket: WebSocket;
  readonly #inbox: Bytes[] = [];
  #wake = () => {};
  #failure: unknown;

  constructor(address: string) {
    this.#socket = new WebSocket(`${address.replace(/^http/, 'ws').replace(/\/+$/, '')}/session`);
    this.#socket.binaryType = 'arraybuffer';
    let reason = `Cannot reach the host at ${address}. Check that "farhand up" is running, and its relay if it has one.`;
    this.#socket.onopen = () => {
      reason = `The connection to the host at ${address} was lost.`;
      this.#wake();
    };
    this.#socket.onmessage = (event) => {
      if (!(event.data instanceof ArrayBuffer)) return this.close(new Error(`${address} is not a farhand host.`));
      this.#inbox.push(new Uint8Array(event.data));
      this.#wake();
    };
    // What arrived before the end is still read: it may say why.
    const ended = (code = 0) => {
      this.#failure ??= new Error(closeReasons[code] ?? reason);
      this.#wake();
    };
    this.#socket.onclose = (event) => ended(event.code);
    this.#socket.onerror = () => ended();
  }

  async opened(): Promise<void> {
    while (this.#socket.readyState !== WebSocket.OPEN) await this.#change();
  }

  async read(): Promise<Bytes> {
    for (;;) {
      const message = this.#inbox.shift();
      if (message) return message;
      await this.#change();
    }
  }

  write(message: Bytes): void {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  /** Makes reads fail with `reason` now, without waiting for a peer that may be dead. */
  close(reason: unknown): void {
    this.#failure ??= reason;
    this.#inbox.length = 0;
    this.#socket.onmessage = null;
    this.#socket.close();
    this.#wake();
  }

  #change(): Promise<void> {
    if (this.#failure !== undefined) return Promise.reject(this.#failure);
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}

/** Encrypted frames on a socket. */
export class Wire {
  readonly #socket: Socket;
  readonly #ciphers: Ciphers;
  #sent: Promise<void> = Promise.resolve();

  private constructor(socket: Socket, ciphers: Ciphers) {
    this.#socket = socket;
    this.#ciphers = ciphers;
  }

  static async shakeHands(socket: Socket, hostKey: Uint8Array, identity: CryptoKeyPair): Promise<Wire> {
    const keys = { prologue, hostKey, identity, ephemeral: await generateIdentity() };
    const ciphers = await handshake(keys, async (first) => {
      await socket.opened();
      socket.write(concat([Uint8Array.of(version), first]));
      return socket.read();
    }).catch(explainForgery);
    return new Wire(socket, ciphers);
  }

  async read(): Promise<Frame> {
    return decodeFrame(await this.#ciphers.receive.decrypt(await this.#socket.read()).catch(explainForgery));
  }

  /** Sends an encoded frame after all earlier ones, though WebCrypto may finish them in any order. */
  write(frame: Bytes): void {
    this.#sent = Promise.all([this.#ciphers.send.encrypt(frame), this.#sent]).then(
      ([message]) => this.#socket.write(message),
      (error) => this.close(error),
    );
  }

  close(reason: unknown): void {
    this.#socket.close(reason);
  }
}

/** WebCrypto's own errors have no message worth showing. */
function explainForgery(error: unknown): never {
  if (error instanceof DOMException && ['OperationError', 'DataError'].includes(error.name)) {
    throw new Error('A message did not come from the paired host, or was changed on the way. Check the relay.', {
      cause: error,
    });
  }
  throw error;
}
