// How the extension gets the user's attention: the approval window, the calls window, and the
// system's notifications.

import { undoMade } from '../messages.ts';

/** A call that the approval window shows. */
export interface Asked {
  hostId: string;
  callId: string;
}

/** The window and its calls. It is in session storage, which content scripts cannot read. */
interface Desk {
  windowId?: number | undefined;
  asked: Asked[];
}

const slot = 'approvals.1';

/** Changes the desk under a lock, so that a call never joins a window that is closing. */
function atDesk<T>(use: (desk: Desk) => Promise<T>): Promise<T> {
  return navigator.locks.request(slot, async () => {
    const desk = (await chrome.storage.session.get<Record<string, Desk>>(slot))[slot] ?? { asked: [] };
    const result = await use(desk);
    await chrome.storage.session.set({ [slot]: desk });
    return result;
  });
}

const isSame = (a: Asked, b: Asked) => a.hostId === b.hostId && a.callId === b.callId;

/** Shows a pending call in the approval window, which it opens or brings to the front. */
export function openApproval(hostId: string, callId: string): Promise<void> {
  return atDesk(async (desk) => {
    const call = { hostId, callId };
    if (!desk.asked.some((other) => isSame(other, call))) desk.asked.push(call);
    const isOpen =
      desk.windowId !== undefined && (await chrome.windows.update(desk.windowId, { focused: true }).catch(() => false));
    if (isOpen) return;
    const url = chrome.runtime.getURL('approve.html');
    desk.windowId = (await chrome.windows.create({ url, type: 'popup', width: 680, height: 580 }))?.id;
  });
}

/** Holds the id of the calls window's one tab. */
const callsSlot = 'calls-window.1';

/** Shows a call, or else the host's list, in the calls window, which it opens or brings to the front. */
export function openCalls(hostId: string, callId = ''): Promise<void> {
  const url = chrome.runtime.getURL(`calls.html?${new URLSearchParams({ host: hostId })}#${callId}`);
  return navigator.locks.request(callsSlot, async () => {
    const tabId = (await chrome.storage.session.get<Record<string, number>>(callsSlot))[callsSlot];
    const tab = tabId !== undefined && (await chrome.tabs.update(tabId, { url }).catch(() => undefined)); // It has closed.
    if (tab) {
      await chrome.windows.update(tab.windowId, { focused: true });
    } else {
      const opened = await chrome.windows.create({ url, type: 'popup', width: 760, height: 680 });
      await chrome.storage.session.set({ [callsSlot]: opened?.tabs?.[0]?.id });
    }
  });
}

export const attentionOperatorApi = {
  openCalls: ({ hostId }: { hostId: string }) => openCalls(hostId),

  /** Tells every tab, since an undo back to a point takes in the calls of other chats. */
  async announceUndo(_: object): Promise<void> {
    for (const { id } of await chrome.tabs.query({})) {
      if (id !== undefined) chrome.tabs.sendMessage(id, { name: undoMade }).catch(() => {}); // It shows no chat.
    }
  },

  /** The window's calls, oldest first. */
  approvals: (_: object) => atDesk(async (desk) => desk.asked),

  openApproval: ({ hostId, callId }: Asked) => openApproval(hostId, callId),

  /** Takes a call out of the window, and closes the window after its last. */
  dismissApproval: (call: Asked) =>
    atDesk(async (desk) => {
      desk.asked = desk.asked.filter((other) => !isSame(other, call));
      if (desk.asked.length > 0 || desk.windowId === undefined) return;
      await chrome.windows.remove(desk.windowId).catch(() => {}); // The user has closed it.
      desk.windowId = undefined;
    }),
};

/** Shows a notification in place of the tab's last one. A click on it goes to the tab. */
export function notifyUser(tabId: number, title: string, body: string): void {
  const iconUrl = chrome.runtime.getURL('icon-128.png');
  // Where the system shows none, the page still says the same.
  chrome.notifications.create(String(tabId), { type: 'basic', iconUrl, title, message: body }).catch(() => {});
}

chrome.notifications.onClicked.addListener(async (id) => {
  await chrome.notifications.clear(id);
  const tab = await chrome.tabs.update(Number(id), { active: true }).catch(() => undefined); // It has closed.
  if (tab) await chrome.windows.update(tab.windowId, { focused: true });
});
