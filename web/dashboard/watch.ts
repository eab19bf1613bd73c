import type { Call } from '../shared/call.ts';
import { persist, request, sleep, type Transport } from '../shared/transport.ts';

export interface HostStatus {
  id: string;
  version: string;
  workspace: string;
  mode: string;
  sandbox: string;
  sandbox_problem?: string;
  relay: { url: string; connected: boolean; problem?: string };
}

export interface Pairing {
  id: string;
  name: string;
}

export interface HostState {
  status: HostStatus;
  /** The newest page of calls. */
  calls: Call[];
  /** Asked for apart, since one may have waited for longer than a page of calls. */
  pending: Call[];
  pairings: Pairing[];
}

export const callsPerPage = 50;
/** However busy the host, a watcher costs it only a few reads a second. */
const restMs = 150;

/** Reports the host's state now and after each change, through any outage, until the host refuses the caller. */
export async function watchHost(
  transport: Transport,
  { onState, onLink }: { onState(state: HostState): void; onLink(isUp: boolean): void },
): Promise<never> {
  const forever = new AbortController().signal;
  // The revision on show. An outage forgets it, since a restarted host may reach the same number in another state.
  let shown: number | undefined;

  const poll = async () => {
    const query = shown === undefined ? 'since=0&wait=0' : `since=${shown}&wait=25`;
    const { revision } = await request<{ revision: number }>(transport, 'GET', `/v1/changes?${query}`);
    return revision === shown ? undefined : { revision, state: await readState(transport) };
  };
  const onOutage = () => {
    shown = undefined;
    onLink(false);
  };

  for (;;) {
    const change = await persist(poll, forever, onOutage);
    if (change) {
      if (shown === undefined) onLink(true);
      shown = change.revision;
      onState(change.state);
    }
    await sleep(restMs);
  }
}

async function readState(transport: Transport): Promise<HostState> {
  const [status, { calls }, { calls: pending }, { pairings }] = await Promise.all([
    request<HostStatus>(transport, 'GET', '/v1/status'),
    request<{ calls: Call[] }>(transport, 'GET', `/v1/calls?limit=${callsPerPage}`),
    request<{ calls: Call[] }>(transport, 'GET', '/v1/calls?status=pending&limit=500'),
    request<{ pairings: Pairing[] }>(transport, 'GET', '/v1/pairings'),
  ]);
  return { status, calls, pending, pairings };
}
