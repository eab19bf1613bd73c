// The content script. It watches the page and keeps one Chat for the conversation on show.

import { conversationAt, siteAt } from '../site.ts';
import { Chat } from './chat.ts';
import { Composer } from './composer.ts';

/** A streaming answer changes the page many times a second; it is read at most this often. */
const scanMs = 150;

const site = siteAt(new URL(location.href));
if (site) {
  const composer = new Composer(site);
  let chat: Chat | undefined;
  let scheduled = false;

  const scan = () => {
    scheduled = false;
    const conversation = conversationAt(site, new URL(location.href));
    if (chat?.conversation !== conversation) {
      chat?.close();
      chat = new Chat(site, conversation, composer, schedule);
    }
    chat.scan();
  };
  const schedule = () => {
    if (!scheduled) setTimeout(scan, scanMs);
    scheduled = true;
  };

  const changes = { subtree: true, childList: true, characterData: true, attributes: true };
  new MutationObserver(schedule).observe(document.documentElement, changes);
  // A site can change its address and nothing else, as when a new chat is given one.
  navigation.addEventListener('currententrychange', schedule);
  document.addEventListener('visibilitychange', () => {
    if (!document.hidden) chat?.refresh();
  });
  scan();
}
