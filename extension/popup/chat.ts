import { type Child, h } from '../../web/shared/dom.ts';
import { type ChatState, paces, type Switches } from '../loop-messages.ts';
import type { PairedHost } from '../operator/hosts.ts';
import { worker } from '../operator/worker.ts';
import { type Act, choice, toggle } from './controls.ts';
import { hostOptions } from './host.ts';

const terms =
  'Many sites’ terms forbid automated use, and accounts have been suspended for it. Sending stops at a rate limit';

/** The switches of the chat that the tab shows, and its choice of host. */
export function chatView(tabId: number, chat: ChatState, hosts: PairedHost[], act: Act): Child[] {
  const set = (wanted: Partial<Switches>) => act(() => worker('setSwitches', { tabId, ...wanted }));
  const bind = (hostId: string) => act(() => worker('bindHost', { tabId, hostId }));
  const hostId = chat.hostId ?? hosts.find(({ isDefault }) => isDefault)?.id;
  const options = hostOptions(hosts);
  if (hostId && !hosts.some(({ id }) => id === hostId)) options.unshift([hostId, 'A forgotten host']);
  const paceOptions = paces.map((seconds): [string, string] => [`${seconds}`, `${seconds} seconds`]);
  return [
    h(
      'div',
      { class: 'row' },
      h('h2', { class: 'grow' }, 'This chat'),
      chat.autoSend && h('span', { class: 'badge busy' }, `${chat.turns} of ${chat.cap} sent`),
    ),
    chat.stoppedBecause && h('p', { class: 'notice' }, h('strong', null, 'Stopped. '), chat.stoppedBecause),
    options.length > 1 && choice('chat-host', 'Runs on', options, hostId, bind),
    toggle('auto-run', 'Auto-run new calls', chat.autoRun, (autoRun) => set({ autoRun })),
    toggle('auto-send', 'Auto-send their results', chat.autoSend, (autoSend) => set({ autoSend })),
    chat.autoSend &&
      choice('pace', 'Between messages', paceOptions, `${chat.paceSeconds}`, (pace) =>
        set({ paceSeconds: Number(pace) }),
      ),
    h('p', { class: 'fine' }, `${terms}, and after ${chat.cap} messages.`),
  ];
}
