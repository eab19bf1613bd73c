// What a subagent's tab may do, and what the user may say about such tabs. The pace and the cap are kept
// here, where every tab is seen.

import type { AgentApi, Order } from '../agent-messages.ts';
import { cap, paces } from '../loop-messages.ts';
import { atDesk, desk, starterAt, starterKey, starterOf, waitingOn } from './agent-desk.ts';
import { advance, heardAt, refusal, tell } from './agents.ts';
import { notifyUser } from './attention.ts';
import { chatAt, exclusively, placeIn, placeOf, reserve } from './chats.ts';

/** A message is sent a second time only after a reload that shows the chat without it. */
const maxLoads = 2;

/** All that the page in a subagent's tab may ask, or undefined in any other tab. */
export async function agentTabApi(tab: chrome.tabs.Tab): Promise<AgentApi | undefined> {
  const tabId = tab.id ?? chrome.tabs.TAB_ID_NONE;
  const seat = (await desk).seats.find((seat) => seat.tabId === tabId);
  const starter = seat && starterOf(await desk, seat);
  if (!seat || !starter) return undefined;

  const fail = async (because: string, withdraw = false) => {
    await atDesk(() => {
      seat.failure ??= because;
      if (withdraw) starter.left = 0;
    });
    void advance();
  };
  const place = await placeOf(tab);
  const hasLeft = seat.conversation !== undefined && place?.conversation !== seat.conversation;
  if (!seat.failure && place && (place.siteId !== starter.siteId || hasLeft)) {
    await fail('its tab was taken to another chat. Start the subagent again if it is still wanted.');
  }
  const isTurn = (turn: number) => !seat.failure && seat.listed.turn === turn && seat.listed.message !== '';

  return {
    async agentOrder(): Promise<Order> {
      heardAt.set(tabId, performance.now());
      const { listed, sent, failure } = seat;
      const sentBy = sent?.turn === listed.turn ? sent.load : undefined;
      return { ...listed, starter: starter.title, sentBy, left: starter.left, failure };
    },

    async agentReport({ turn, limit, note, answer }) {
      if (seat.failure) return;
      // By its first answer a chat has the address that it keeps.
      if (answer && place?.conversation && seat.conversation === undefined) {
        await exclusively(() => reserve(place));
        await atDesk(() => Object.assign(seat, { conversation: place.conversation }));
      }
      await tell(seat, { turn, limit, note, answer });
    },

    async agentTurn({ turn, load }) {
      const isRepeat = () => seat.sent?.turn === turn;
      if (!isRepeat() && starter.left <= 0) {
        if (starter.windowId === undefined) await advance();
        return 'unallowed';
      }
      // Never longer than the pace, even if the clock was set back.
      const isEarly = (sentAt = 0) => Math.abs(Date.now() - sentAt) < starter.paceSeconds * 1000;
      const isOwn = () => isRepeat() && seat.sent?.load === load;
      if (!isOwn() && isEarly((await desk).sentAt[starter.siteId])) return 'later';
      if (!isOwn() && isRepeat() && (seat.sent?.loads ?? 0) >= maxLoads) {
        await fail(
          `${starter.siteName} did not keep its message, which was sent twice. Ask the user to look at its tab.`,
        );
        return 'later';
      }
      // The list may be stale, and nothing is sent for an agent that was stopped.
      await tell(seat, { turn });
      return atDesk(({ sentAt }) => {
        if (!isTurn(turn)) return 'later';
        if (isOwn()) return 'taken';
        if (isEarly(sentAt[starter.siteId]) || (!isRepeat() && starter.left <= 0)) return 'later';
        if (!isRepeat()) starter.left--;
        seat.sent = { turn, load, loads: (isRepeat() ? (seat.sent?.loads ?? 0) : 0) + 1 };
        sentAt[starter.siteId] = Date.now();
        return 'taken';
      });
    },

    async agentFail({ because, withdraw }) {
      notifyUser(tabId, 'A farhand subagent stopped', because);
      await fail(because, withdraw);
    },

    async agentReveal() {
      await chrome.windows.create({ tabId, focused: false });
    },

    async agentShowStarter() {
      const shown = await chrome.tabs.update(starter.tabId, { active: true });
      if (shown) await chrome.windows.update(shown.windowId, { focused: true });
    },
  };
}

async function starterIn(tabId: number) {
  const place = await placeIn(tabId);
  const { caller, hostId = '' } = await exclusively(() => chatAt(place));
  return starterAt(await desk, starterKey(hostId, caller));
}

export const agentOperatorApi = {
  /** What the user is being asked about a chat. */
  async agentQuestion({ key }: { key: string }) {
    const starter = starterAt(await desk, key);
    if (!starter) throw new Error('No subagent waits for this any longer. Close this window.');
    const waiting = waitingOn(await desk, starter);
    const { title, siteName, newChatUrl, paceSeconds } = starter;
    const tasks = waiting.map(({ listed }) => listed.title);
    return { title, siteName, newChatUrl, paceSeconds, tasks, isUnderWay: waiting.some((seat) => seat.listed.open) };
  },

  async answerAgentQuestion({ key, allow, paceSeconds }: { key: string; allow: boolean; paceSeconds: number }) {
    if (!paces.includes(paceSeconds)) throw new Error(`The pace must be one of ${paces.join(', ')} seconds.`);
    await atDesk((desk) => {
      const starter = starterAt(desk, key);
      if (starter && allow) Object.assign(starter, { left: cap, paceSeconds });
      else if (starter) for (const seat of waitingOn(desk, starter)) seat.failure = refusal;
    });
    await advance();
  },

  /** How many more messages the subagents of a tab's chat may send. */
  agentMessagesLeft: async ({ tabId }: { tabId: number }) => (await starterIn(tabId))?.left ?? 0,

  async withdrawAgents({ tabId }: { tabId: number }): Promise<void> {
    const starter = await starterIn(tabId);
    if (starter) await atDesk(() => Object.assign(starter, { left: 0 }));
  },
};
