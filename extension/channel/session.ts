import { concat, empty, utf8 } from './bytes.ts';
import { encodeFrame, type Frame, fromJSON, Kind, pieceSize, toJSON, windowSize } from './frame.ts';
import { Socket, Wire } from './wire.ts';

const connectTimeoutMs = 15_000;
/** Under 30 s, so that the traffic also keeps a service worker alive. */
const pingIntervalMs = 20_000;
const pongTimeoutMs = 10_000;
const maxReply = 64 << 20;

export interface ConnectOptions {
  /** A base URL from the pairing code or from an earlier welcome. */
  address: string;
  hostKey: Uint8Array;
  identity: CryptoKeyPair;
  /** Only for the first connection, which spends it. */
  invitation?: Uint8Array | undefined;
  /** What the host lists this browser as. */
  name: string;
  /** Abandons the attempt. It has no effect on a session that is connected. */
  signal?: AbortSignal | undefined;
}

export interface Welcome {
  hostId: string;
  version: string;
  addresses: string[];
}

export interface Request {
  as: 'operator' | { chat: string };
  method: string;
  path: string;
  body?: Uint8Array | string | undefined;
  signal?: AbortSignal | undefined;
}

export interface Reply {
  status: number;
  /** By lower-case name. */
  headers: Record<string, string>;
  body: Uint8Array;
}

/** The host said no, as for an unknown pairing or a spent invitation. */
export class Refused extends Error {
  override readonly name = 'Refused';
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

interface Pending {
  resolve(reply: Reply): void;
  reject(reason: unknown): void;
  head?: Omit<Reply, 'body'>;
  pieces: Uint8Array[];
  size: number;
}

/** An encrypted connection to a host, on which requests run concurrently. It does not reconnect. */
export class Session {
  readonly welcome: Welcome;
  /** Resolves when the session has ended, for any reason. It never rejects. */
  readonly closed: Promise<void>;

  readonly #wire: Wire;
  readonly #pending = new Map<number, Pending>();
  /** The unsent part of each body, in the order of their turns. */
  readonly #uploads = new Map<number, Uint8Array>();
  #unacked = 0;
  #lastId = 0;
  #failure: unknown;

  private constructor(wire: Wire, welcome: Welcome) {
    this.#wire = wire;
    this.welcome = welcome;
    this.closed = this.#run();
  }

  /** Connects, or rejects with `Refused` if the host says no and with an `Error` if it was not reached. */
  static async connect(options: ConnectOptions): Promise<Session> {
    const { address, signal } = options;
    signal?.throwIfAborted();
    const socket = new Socket(address);
    const abort = () => socket.close(signal?.reason);
    signal?.addEventListener('abort', abort);
    const timer = setTimeout(
      () => socket.close(new Error(`The host at ${address} did not answer in time. Check the network.`)),
      connectTimeoutMs,
    );
    try {
      const wire = await Wire.shakeHands(socket, options.hostKey, options.identity);
      const invitation = btoa(String.fromCharCode(...(options.invitation ?? [])));
      wire.write(encodeFrame(Kind.hello, 0, toJSON({ invitation, name: options.name })));
      const welcome = readWelcome(await wire.read());
      signal?.throwIfAborted();
      return new Session(wire, welcome);
    } catch (error) {
      socket.close(error);
      throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  }

  /** Resolves with a whole reply of any status. Rejects if it is aborted or cut, or the session ends. */
  async request({ as, method, path, body = empty, signal }: Request): Promise<Reply> {
    signal?.throwIfAborted();
    if (this.#failure !== undefined) throw this.#failure;
    const bytes = typeof body === 'string' ? utf8(body) : body;
    const id = ++this.#lastId;
    this.#wire.write(encodeFrame(Kind.request, id, toJSON({ as: stamp(as), method, path, length: bytes.length })));

    const abort = () => this.#cancel(id, signal?.reason);
    signal?.addEventListener('abort', abort);
    try {
      return await new Promise<Reply>((resolve, reject) => {
        this.#pending.set(id, { resolve, reject, pieces: [], size: 0 });
        if (bytes.length > 0) this.#uploads.set(id, bytes);
        this.#upload();
      });
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  close(): void {
    this.#fail(new Error('The connection to the host was closed.'));
  }

  async #run(): Promise<void> {
    let deadline: ReturnType<typeof setTimeout> | undefined;
    const pinger = setInterval(() => {
      this.#wire.write(encodeFrame(Kind.ping));
      deadline ??= setTimeout(() => this.#fail(new Error('The host stopped answering.')), pongTimeoutMs);
    }, pingIntervalMs);
    try {
      for (;;) {
        this.#receive(await this.#wire.read());
        // Any frame shows life: on a slow link the pong may be behind a window of data.
        clearTimeout(deadline);
        deadline = undefined;
      }
    } catch (error) {
      this.#fail(error);
    } finally {
      clearInterval(pinger);
      clearTimeout(deadline);
    }
  }

  #receive({ kind, id, payload }: Frame): void {
    const pending = this.#pending.get(id);
    switch (kind) {
      case Kind.ack:
        this.#unacked--;
        this.#upload();
        break;
      case Kind.reply: {
        const { refusal, ...head } = fromJSON<Omit<Reply, 'body'> & { refusal?: unknown }>(payload);
        if (refusal) this.#take(id)?.resolve({ ...head, body: toJSON(refusal) });
        else if (pending) pending.head = head;
        break;
      }
      case Kind.data:
        this.#wire.write(encodeFrame(Kind.ack));
        if (!pending) break;
        pending.pieces.push(payload);
        pending.size += payload.length;
        if (pending.size > maxReply) {
          this.#cancel(id, new Error(`The reply is over ${maxReply >> 20} MiB. Ask for it in parts.`));
        }
        break;
      case Kind.end:
      case Kind.cancel:
        this.#take(id);
        if (kind === Kind.end && pending?.head) pending.resolve({ ...pending.head, body: concat(pending.pieces) });
        else pending?.reject(new Error('The host broke off its reply. Try again.'));
        break;
    }
  }

  /** Sends pieces while the window has room, one from each body in turn. */
  #upload(): void {
    for (const [id, rest] of this.#uploads) {
      if (this.#unacked >= windowSize) return;
      this.#unacked++;
      this.#wire.write(encodeFrame(Kind.data, id, rest.subarray(0, pieceSize)));
      this.#uploads.delete(id);
      if (rest.length > pieceSize) this.#uploads.set(id, rest.subarray(pieceSize));
    }
  }

  /** Forgets a request, and returns it for the caller to settle. */
  #take(id: number): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    this.#uploads.delete(id);
    return pending;
  }

  #cancel(id: number, reason: unknown): void {
    this.#take(id)?.reject(reason);
    this.#wire.write(encodeFrame(Kind.cancel, id));
  }

  #fail(reason: unknown): void {
    this.#failure ??= reason;
    this.#wire.close(reason);
    for (const id of this.#pending.keys()) this.#take(id)?.reject(this.#failure);
  }
}

/** A sender that is missing or malformed gets a stamp that the host refuses, never another's. */
function stamp(as: Request['as']): string {
  if (as === 'operator') return as;
  return typeof as?.chat === 'string' ? `chat:${as.chat}` : '';
}

function readWelcome({ kind, payload }: Frame): Welcome {
  if (kind === Kind.refused) {
    const { code, error } = fromJSON<{ code: string; error: string }>(payload);
    // The host's own failure says nothing of the pairing, so it is worth another try.
    throw code === 'internal' ? new Error(error) : new Refused(code, error);
  }
  if (kind !== Kind.welcome) throw new Error('The host sent no welcome. Update it and the extension.');
  const welcome = fromJSON<{ host_id: string; version: string; addresses?: string[] }>(payload);
  return { hostId: welcome.host_id, version: welcome.version, addresses: welcome.addresses ?? [] };
}
