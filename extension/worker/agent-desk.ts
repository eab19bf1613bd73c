// What the worker knows of subagents' chats. It is in session storage, which no page can read, so it
// outlasts the worker but not the browser.

import type { HostChat } from '../agent-messages.ts';

/** A chat that has started an agent or a plan. */
export interface Starter {
  hostId: string;
  tabId: number;
  title: string;
  siteId: string;
  siteName: string;
  newChatUrl: string;
  /** Why its site cannot hold a subagent's chat. */
  unfit: string | undefined;
  /** How many more messages the user has allowed its subagents, in all their tabs. */
  left: number;
  paceSeconds: number;
  /** The window in which the user is being asked. */
  windowId?: number | undefined;
}

/** One subagent's conversation. */
export interface Seat {
  hostId: string;
  listed: HostChat;
  tabId?: number | undefined;
  /** The site's id for it, once known. */
  conversation?: string | undefined;
  /** The last turn that was let be sent: by which load of the page, and how many loads have been. */
  sent?: { turn: number; load: string; loads: number };
  /** It is kept until the host has heard of it. */
  failure?: string | undefined;
}

export interface Desk {
  /** By `starterKey`, oldest first. */
  starters: [string, Starter][];
  seats: Seat[];
  /** By site, when a subagent's tab last sent a message. */
  sentAt: Record<string, number>;
  /** The hosts whose lists are being followed. */
  watched: string[];
}

const slot = 'agents.1';

/** Every message from a page consults it, so it is read once in the worker's life. */
export const desk: Promise<Desk> = chrome.storage.session
  .get<Record<string, Desk>>(slot)
  .then((stored) => stored[slot] ?? { starters: [], seats: [], sentAt: {}, watched: [] });

/** Changes the desk, one step at a time, and returns once the change is stored. */
export function atDesk<T>(use: (desk: Desk) => T | Promise<T>): Promise<T> {
  return navigator.locks.request(slot, async () => {
    try {
      return await use(await desk);
    } finally {
      await chrome.storage.session.set({ [slot]: await desk });
    }
  });
}

export const starterKey = (hostId: string, caller: string) => `${hostId} ${caller}`;

export const starterAt = ({ starters }: Desk, key: string) => starters.find(([each]) => each === key)?.[1];

export const starterOf = (desk: Desk, { hostId, listed }: Seat) => starterAt(desk, starterKey(hostId, listed.chat));

/** The seats that wait for the user to allow a tab, or more messages. */
export function waitingOn(desk: Desk, starter: Starter): Seat[] {
  if (starter.left > 0) return [];
  const wantsMore = ({ tabId, listed, sent }: Seat) =>
    tabId === undefined || (listed.message !== '' && sent?.turn !== listed.turn);
  return desk.seats.filter((seat) => !seat.failure && starterOf(desk, seat) === starter && wantsMore(seat));
}
