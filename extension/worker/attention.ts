// How the extension gets the user's attention: the approval window, and the system's notifications.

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

export const attentionOperatorApi = {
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
