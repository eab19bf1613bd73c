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
  halted: boolean;
  config_problem?: string;
  loopback_problem?: string;
}

export interface Rule {
  id: string;
  caller?: string;
  prefix?: string[];
  needs: string[] | null;
  expires_at?: string;
  warning?: string;
}

interface AuditEvent {
  seq: number;
  time: string;
  detail: string;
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
  rules: Rule[];
  /** The last day's changes to protected files, newest first. */
  setAside: AuditEvent[];
}

export const callsPerPage = 50;
/** However busy the host, a watcher costs it only a few reads a second. */
const restMs = 150;
const dayMs = 24 * 60 * 60 * 1000;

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
    // A wait that ran out reads the state too: a rule's expiry and an edit of the config move no revision.
    return { revision, state: await readState(transport) };
  };
  const onOutage = () => {
    shown = undefined;
    onLink(false);
  };

  for (;;) {
    const change = await persist(poll, forever, onOutage);
    if (shown === undefined) onLink(true);
    shown = change.revision;
    onState(change.state);
    await sleep(restMs);
  }
}

async function readState(transport: Transport): Promise<HostState> {
  const since = new Date(Date.now() - dayMs).toISOString();
  const [status, { calls }, { calls: pending }, { pairings }, { rules }, { events }] = await Promise.all([
    request<HostStatus>(transport, 'GET', '/v1/status'),
    request<{ calls: Call[] }>(transport, 'GET', `/v1/calls?limit=${callsPerPage}`),
    request<{ calls: Call[] }>(transport, 'GET', '/v1/calls?status=pending&limit=500'),
    request<{ pairings: Pairing[] }>(transport, 'GET', '/v1/pairings'),
    request<{ rules: Rule[] }>(transport, 'GET', '/v1/rules'),
    request<{ events: AuditEvent[] | null }>(transport, 'GET', `/v1/audit?kind=set_aside&limit=10&since=${since}`),
  ]);
  return { status, calls, pending, pairings, rules, setAside: events ?? [] };
}
