// The service worker: the only part of the extension that holds a key or a socket. It keeps nothing
// in memory that it cannot rebuild, since the browser stops it whenever it is idle.

import { type Answer, type ChatApi, type Message, messageOf, type OperatorApi } from '../messages.ts';
import { chatApi, placeOf } from './chats.ts';
import { operatorApi } from './hosts.ts';

/** Decides a message's rights from its sender, which the browser fills in and a page cannot. */
function apiFor(sender: chrome.runtime.MessageSender, message: Message): ChatApi | OperatorApi {
  if (sender.origin === location.origin) return operatorApi;

  // sender.url stays at the address that the page was loaded from; the tab's follows the page's own
  // navigation.
  const { tab } = sender;
  const isTabsPage = sender.frameId === 0 && tab?.url && new URL(tab.url).origin === sender.origin;
  const place = isTabsPage ? placeOf(tab) : undefined;
  if (!place || place.conversation !== message.conversation) {
    throw new Error('This tab has moved to another chat. Reload the page if this message stays.');
  }
  return chatApi(place);
}

async function answer(message: Message, sender: chrome.runtime.MessageSender): Promise<Answer> {
  try {
    const handler = Object.entries(apiFor(sender, message)).find(([name]) => name === message.name)?.[1];
    if (!handler) throw new Error(`This page may not ask for "${message.name}".`);
    return { value: await handler(message.params) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

chrome.runtime.onMessage.addListener((message: Message, sender, respond) => {
  void answer(message, sender).then(respond);
  return true; // The answer comes later.
});

chrome.action.onClicked.addListener(() => void chrome.runtime.openOptionsPage());
