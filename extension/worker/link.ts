// The connection to a host. It opens when a request needs it and closes when idle, so the worker is
// free to sleep; whatever asks next wakes the worker and dials again.

import { generateIdentity, Refused, Session } from '../channel/index.ts';
import { type HostRequest, messageOf } from '../messages.ts';
import { type Host, identities } from './store.ts';

const dialTimeoutMs = 8_000;
/** How long a failed dial answers for all who ask, so that a page of toolbars is not a flood. */
const redialMs = 500;
const idleMs = 120_000;

export interface Connection {
  session: Session;
  address: string;
}

function identity(): Promise<CryptoKeyPair> {
  return navigator.locks.request('identity', async () => {
    const stored = await identities.get('browser');
    if (stored) return stored;
    const fresh = await generateIdentity();
    await identities.put('browser', fresh);
    return fresh;
  });
}

/** Tries each address in turn: one at a time, because an invitation works only once. */
export async function dial(addresses: string[], hostKey: Uint8Array, invitation?: Uint8Array): Promise<Connection> {
  const { os } = await chrome.runtime.getPlatformInfo();
  const options = { hostKey, identity: await identity(), name: `Chromium on ${os}`, invitation };
  const failures: unknown[] = [];
  for (const address of addresses) {
    const signal = AbortSignal.timeout(dialTimeoutMs);
    try {
      return { address, session: await Session.connect({ ...options, address, signal }) };
    } catch (error) {
      if (error instanceof Refused) {
        throw new Error(`The host refused this browser: ${messageOf(error)}`, { cause: error });
      }
      failures.push(error);
    }
  }
  const places = addresses.map((address) => new URL(address).host).join(' or ');
  throw new Error(
    `The host does not answer at ${places}. Check that "farhand up" is running, and its relay if it has one. If the host has moved or was reset, pair again.`,
    {
      cause: failures,
    },
  );
}

export class Link {
  private connection: Promise<Connection> | undefined;
  private idle: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly host: Host) {}

  connect(): Promise<Connection> {
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.close(), idleMs);
    if (!this.connection) {
      const attempt = dial(this.host.addresses, this.host.publicKey);
      const forget = () => {
        if (this.connection === attempt) this.connection = undefined;
      };
      attempt.then(
        ({ session }) => session.closed.then(forget),
        () => setTimeout(forget, redialMs),
      );
      this.connection = attempt;
    }
    return this.connection;
  }

  async request(as: 'operator' | { chat: string }, { method, path, body }: HostRequest) {
    const { session } = await this.connect();
    try {
      return await session.request({ as, method, path, body });
    } catch (cause) {
      throw new Error(`The host did not answer (${messageOf(cause)}). Check that it is still running.`, { cause });
    }
  }

  close(): void {
    clearTimeout(this.idle);
    this.connection?.then(
      ({ session }) => session.close(),
      () => {}, // A dial that failed left nothing to close.
    );
    this.connection = undefined;
  }
}
