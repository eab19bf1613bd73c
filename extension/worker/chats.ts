// Which caller a chat page is, and what it may do. The host keeps each caller's calls and keys apart,
// so a chat must stay the same caller for life: through reloads, in every tab, and when a new chat
// is given its address.

import { isFinal } from '../../web/shared/call.ts';
import { toBase64 } from '../base64.ts';
import { digest } from '../digest.ts';
import type { ChatApi } from '../messages.ts';
import { conversationAt, siteAt } from '../site.ts';
import { chooseHost, linkTo, versionNotice } from './hosts.ts';
import { chats, owed } from './store.ts';

/** What a tab shows, as the browser tells it. */
export interface Place {
  tabId: number;
  siteId: string;
  conversation: string;
}

/** A chat that has no address yet. It belongs to its tab, and ends with the browser's session. */
interface NewChat {
  caller: string;
  hostId: string;
  /** The calls it ran, by which it is recognised once it has an address. */
  keys: string[];
}

export function placeOf(tab: chrome.tabs.Tab): Place | undefined {
  if (tab.id === undefined || !tab.url) return undefined;
  const url = new URL(tab.url);
  const site = siteAt(url);
  return site && { tabId: tab.id, siteId: site.id, conversation: conversationAt(site, url) };
}

const newChatSlot = (place: Place) => `new-chat.1:${place.siteId}:${place.tabId}`;

async function newChatIn(place: Place): Promise<NewChat | undefined> {
  const slot = newChatSlot(place);
  return (await chrome.storage.session.get<Record<string, NewChat>>(slot))[slot];
}

/** A conversation's name, within the characters and length that the channel allows a caller. */
async function nameOf({ siteId, conversation }: Place): Promise<string> {
  return /^[\w-]{0,80}$/.test(conversation)
    ? `${siteId}:${conversation}`
    : `${siteId}.hash:${await digest(conversation)}`;
}

async function chatAt(place: Place, key: string | undefined): Promise<{ caller: string; hostId?: string }> {
  const name = await nameOf(place);
  if (!place.conversation) return (await newChatIn(place)) ?? { caller: `${name}tab.${place.tabId}` };

  const known = await chats.get(name);
  if (known) return known;
  // An address that follows a new chat may be that chat's, or an older one's that the user opened.
  // Only the former shows a call that the new chat ran.
  const newChat = await newChatIn(place);
  if (key === undefined || !newChat?.keys.includes(key)) return { caller: name };
  await chats.put(name, { caller: newChat.caller, hostId: newChat.hostId });
  await chrome.storage.session.remove(newChatSlot(place));
  return newChat;
}

/** Records the chat as it runs a call, which binds it to its host. Returns its caller. */
async function bind(place: Place, key: string): Promise<string> {
  const { caller, hostId } = await chatAt(place, key);
  const host = await chooseHost(hostId);
  if (place.conversation) {
    await chats.put(await nameOf(place), { caller, hostId: host.id });
    return caller;
  }
  const newChat = await newChatIn(place);
  const bound: NewChat = {
    caller: newChat?.caller ?? `${place.siteId}.new:${crypto.randomUUID()}`,
    hostId: host.id,
    keys: [...(newChat?.keys ?? []), key],
  };
  await chrome.storage.session.set({ [newChatSlot(place)]: bound });
  return bound.caller;
}

async function showsSameChat(tabId: number, place: Place): Promise<boolean> {
  const other = await chrome.tabs.get(tabId).then(
    (tab) => (tab.discarded ? undefined : placeOf(tab)),
    () => undefined, // The tab has closed.
  );
  return other?.siteId === place.siteId && other.conversation === place.conversation;
}

/** Every step here reads and then writes, and messages from several tabs interleave. */
const exclusively = <T>(step: () => Promise<T>) => navigator.locks.request('chats', step);

export function chatApi(place: Place): ChatApi {
  return {
    async request({ key, ...request }) {
      const { caller, hostId } = await exclusively(() => chatAt(place, key));
      const reply = await linkTo(await chooseHost(hostId)).request({ chat: caller }, request);
      return { status: reply.status, headers: reply.headers, body: toBase64(reply.body) };
    },

    notice: async () => versionNotice(await chooseHost((await exclusively(() => chatAt(place, undefined))).hostId)),

    own: ({ key }) =>
      exclusively(async () => owed.put(`${await bind(place, key)} ${key}`, { tabId: place.tabId, reported: [] })),

    claim: ({ key, status }) =>
      exclusively(async () => {
        const id = `${(await chatAt(place, key)).caller} ${key}`;
        const debt = await owed.get(id);
        if (!debt || debt.reported.includes(status)) return false;
        if (debt.tabId !== place.tabId && (await showsSameChat(debt.tabId, place))) return false;
        if (isFinal(status)) await owed.delete(id);
        else await owed.put(id, { tabId: place.tabId, reported: [...debt.reported, status] });
        return true;
      }),
  };
}
