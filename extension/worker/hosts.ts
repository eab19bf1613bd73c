// The paired hosts, and what the extension's own pages may do with them.

import { parsePairingCode } from '../channel/index.ts';
import { type HostState, messageOf, type OperatorApi } from '../messages.ts';
import { dial, Link } from './link.ts';
import { type Host, hosts } from './store.ts';

const links = new Map<string, Link>();

export function linkTo(host: Host): Link {
  const link = links.get(host.id) ?? new Link(host);
  links.set(host.id, link);
  return link;
}

function unlink(id: string): void {
  links.get(id)?.close();
  links.delete(id);
}

async function newestFirst(): Promise<Host[]> {
  return (await hosts.all()).sort((a, b) => b.pairedAt - a.pairedAt);
}

/** The host with this id while it is paired, and otherwise the one paired last. */
export async function chooseHost(id: string | undefined): Promise<Host> {
  const paired = await newestFirst();
  const host = paired.find((host) => host.id === id) ?? paired[0];
  if (!host) {
    throw new Error(
      'This browser is not paired with a host. Run "farhand pair", then click the farhand icon in the browser\'s extensions menu and paste the code.',
    );
  }
  return host;
}

/** The build puts this at the top of the worker's script. */
declare const extensionVersion: string;

/** Says so if a host's version is not the extension's. */
export async function versionNotice(host: Host): Promise<string | undefined> {
  const { version } = (await linkTo(host).connect()).session.welcome;
  if (version === extensionVersion) return undefined;
  return `The host is farhand ${version} and this extension is ${extensionVersion}. To match them, run "farhand extension" on the extension's folder or download it from the dashboard, then reload it.`;
}

async function stateOf(host: Host): Promise<HostState> {
  try {
    const link = linkTo(host);
    const { address } = await link.connect();
    const reply = await link.request('operator', { method: 'GET', path: '/v1/self' });
    const { workspace, version, error } = JSON.parse(new TextDecoder().decode(reply.body));
    return { id: host.id, link: reply.status === 200 ? { address, workspace, version } : { problem: error } };
  } catch (error) {
    return { id: host.id, link: { problem: messageOf(error) } };
  }
}

export const operatorApi: OperatorApi = {
  async pair({ code }) {
    const { addresses, hostKey, invitation } = parsePairingCode(code);
    const { session } = await dial(addresses, hostKey, invitation);
    const id = session.welcome.hostId;
    session.close();
    // A host names itself, so one must not be able to take the place, and the chats, of another.
    const known = await hosts.get(id);
    if (known && indexedDB.cmp(known.publicKey, hostKey) !== 0) {
      throw new Error(`Another host is already paired under the id ${id}. Forget it first, then use a new code.`);
    }
    await hosts.put(id, { id, publicKey: hostKey, addresses, pairedAt: Date.now() });
    unlink(id);
  },

  async hosts() {
    return Promise.all((await newestFirst()).map(stateOf));
  },

  async forget({ id }) {
    await hosts.delete(id);
    unlink(id);
  },
};
