// A chat site for tests of the chat runner: a real server on loopback, with the practice chat's markup and a scripted
// model. It keeps its conversations, so a reloaded page shows what the site has really received.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { extensionUrl } from './extension.mjs';
import { until } from './host.mjs';

/** A code block, such as block('write w path=a.txt', 'hello'). */
export const block = (header, body) => ({
  code: `#farhand ${header}\n${body ? `${body}\n` : ''}#farhand end ${header.split(' ')[1]}`,
});

/** Runs in the page. An answer is drawn from what the server has of it so far, until that is all. */
function client() {
  const [main, composer, send] = ['main', '#composer', '#send'].map((selector) => document.querySelector(selector));
  const add = (parent, tag, data = {}) => {
    const element = parent.appendChild(document.createElement(tag));
    Object.assign(element.dataset, data);
    return element;
  };
  const post = async (path, body) => (await fetch(path, { method: 'POST', body: JSON.stringify(body) })).json();
  async function follow(id, turn, text) {
    if (text !== undefined) add(main, 'div', { role: 'user' }).textContent = text;
    const answer = add(main, 'div', { role: 'assistant', messageId: `${id}-${turn}`, streaming: true });
    for (let shown = 0, isDone = false; !isDone; ) {
      const next = await post('/next', { id, turn, shown });
      for (const part of next.parts) {
        if (part.alert) add(document.body, 'div').setAttribute('role', 'alert');
        const parent = part.thought ? add(answer, 'details') : answer;
        const code = part.code ?? part.thought;
        (part.alert ? document.body.lastChild : code ? add(add(parent, 'pre'), 'code') : add(parent, 'p')).append(
          part.alert ?? code ?? part,
        );
      }
      shown += next.parts.length;
      isDone = next.isDone;
    }
    answer.dataset.streaming = false;
  }
  let id = location.pathname.split('/')[2];
  send.onclick = async () => {
    const text = composer.value;
    composer.value = '';
    const sent = await post('/send', { id, text });
    const answered = follow(sent.id, sent.turn, text);
    if (!id) history.pushState(null, '', `/c/${sent.id}`);
    id = sent.id;
    await answered;
  };
  if (id) post('/history', { id }).then((texts) => texts.map((text, turn) => follow(id, turn, text)));
}

const page = `<!doctype html><meta charset="utf-8"><title>Scripted chat</title>
  <body style="max-width: 680px; margin: 24px; font: 14px system-ui; white-space: pre-wrap"><main></main>
  <textarea id="composer" cols="70"></textarea><button id="send" type="button">Send</button><script>(${client})()</script>`;

/**
 * Starts the site. `model(chat)` gives the parts of the answer to the last of `chat.messages`: a string is prose, and
 * `{code}`, `{thought}` and `{alert}` are what they say. A promise among them holds back the rest, with the site still
 * "writing". If `keeps(text)` is false, the message is lost on its way in.
 */
export async function startSite(t, model, { keeps = () => true } = {}) {
  const chats = [];
  const find = (id) => chats.find((chat) => chat.id === id);
  const routes = {
    '/history': ({ id }) => find(id).messages,
    async '/send'({ id, text }) {
      if (!keeps(text)) return new Promise(() => {});
      if (!id) chats.push({ id: randomUUID(), messages: [], times: [], answers: [] });
      const chat = find(id) ?? chats.at(-1);
      chat.messages.push(text);
      chat.times.push(Date.now());
      // Long enough for the sign to be seen.
      chat.answers.push([new Promise((resolve) => setTimeout(resolve, 500)), ...model(chat)]);
      return { id: chat.id, turn: chat.messages.length - 1 };
    },
    async '/next'({ id, turn, shown }) {
      const answer = find(id).answers[turn];
      let passed = 0;
      for (const part of answer) {
        if (part instanceof Promise) await part;
        else if (passed++ === shown) return { parts: [part], isDone: false };
      }
      return { parts: [], isDone: true };
    },
  };
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.setHeader('content-type', 'text/html').end(page);
    return response.end(JSON.stringify(await routes[request.url](await json(request))));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  return {
    url: `http://practice.localhost:${server.address().port}/`,
    chats,
    /** The conversations in which the user has said this. */
    about: (text) => chats.filter(({ messages }) => messages.some((message) => message.includes(text))),
  };
}

/** Opens a new chat and says something there, as the user. */
export async function beginChat(context, site, text) {
  const page = await context.newPage();
  await page.goto(site.url);
  await page.locator('farhand-dock').waitFor({ state: 'attached' });
  await say(page, text);
  return page;
}

export async function say(page, text) {
  await page.locator('#composer').fill(text);
  await page.locator('#send').click();
}

/** Waits for the window that asks about subagents' chats. */
export const questionWindow = (context) =>
  until(() => context.pages().find((page) => page.url().startsWith(extensionUrl('allow.html'))), 'the question');

/** Answers it, at the quickest pace. */
export async function answerQuestion(context, name) {
  const window = await questionWindow(context);
  await window.getByLabel('Between messages').selectOption('2');
  const closed = window.waitForEvent('close');
  // The window may close before the click has returned.
  await Promise.race([window.getByRole('button', { name }).click(), closed]);
  await closed;
}

/** Waits for the tab that shows a conversation. */
export const tabOf = (context, chat) =>
  until(() => context.pages().find((page) => page.url().endsWith(chat.id)), "the subagent's tab");

/** A promise that a test resolves by calling its `open`. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(opened, { open });
}
