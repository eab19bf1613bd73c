// The options page: pairs the browser with hosts, and shows how each is reached.

import { h } from '../../web/shared/dom.ts';
import { ask, type HostState, messageOf, type OperatorApi } from '../messages.ts';

const refreshMs = 3_000;

function worker<Name extends keyof OperatorApi>(name: Name, params: Parameters<OperatorApi[Name]>[0]) {
  return ask<Awaited<ReturnType<OperatorApi[Name]>>>({ name, params });
}

function part<T extends HTMLElement>(selector: string): T {
  const element = document.querySelector<T>(selector);
  if (!element) throw new Error(`options.html has no ${selector}`);
  return element;
}

const code = part<HTMLInputElement>('#code');
const submit = part<HTMLButtonElement>('form button');
const problem = part('#problem');

function report(error: unknown): void {
  problem.textContent = messageOf(error);
}

function hostView({ id, link }: HostState): HTMLElement {
  const forget = h('button', { type: 'button' }, 'Forget');
  forget.addEventListener('click', () => void worker('forget', { id }).then(refresh).catch(report));
  const [state, lines] =
    'problem' in link
      ? [h('strong', { class: 'offline' }, 'Offline'), [link.problem]]
      : [
          h('strong', { class: 'online' }, 'Connected'),
          [`Workspace ${link.workspace}`, `By way of ${new URL(link.address).host}, farhand ${link.version}`],
        ];
  return h(
    'li',
    {},
    h('div', { class: 'row' }, state, forget),
    ...[`Host ${id}`, ...lines].map((line) => h('p', {}, line)),
  );
}

let shown = '';
let latest = 0;

async function refresh(): Promise<void> {
  const turn = ++latest;
  const hosts = await worker('hosts', {});
  // Drawing the same list again would drop focus, and be read aloud again.
  if (turn !== latest || JSON.stringify(hosts) === shown) return;
  shown = JSON.stringify(hosts);
  part('#hosts').replaceChildren(...hosts.map(hostView));
  part('#next').hidden = hosts.length === 0;
}

async function pair(): Promise<void> {
  problem.textContent = '';
  submit.disabled = true;
  try {
    await worker('pair', { code: code.value });
    code.value = '';
    await refresh();
  } finally {
    submit.disabled = false;
  }
}

async function watch(): Promise<void> {
  // A worker that is restarting answers the next time round.
  await refresh().catch(() => {});
  setTimeout(watch, refreshMs);
}

part('form').addEventListener('submit', (event) => {
  event.preventDefault();
  pair().catch(report);
});
void watch();
