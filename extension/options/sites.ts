// The sites that the user enabled, taught or imported.

import { h } from '../../web/shared/dom.ts';
import { hasAccess, obtainAccess } from '../operator/access.ts';
import { attempt, draw, keepFresh, part } from '../operator/page.ts';
import { worker } from '../operator/worker.ts';

const maxFileBytes = 1 << 20;

const picker = part<HTMLInputElement>('#sites-file');
const exporter = part<HTMLButtonElement>('#export');

interface Listed {
  id: string;
  name: string;
  origins: string[];
  isAllowed: boolean;
}

const act = (action: () => Promise<unknown>) => attempt(part('#sites-problem'), () => action().then(refresh));

function siteView({ id, name, origins, isAllowed }: Listed): HTMLElement {
  const button = (label: string, action: () => Promise<unknown>) =>
    h('button', { type: 'button', id: `${label}-${id}`, onclick: () => act(action) }, label);
  return h(
    'li',
    { class: 'card row' },
    h('div', { class: 'grow' }, h('h3', { class: 'name' }, name), h('p', { class: 'muted' }, origins.join(', '))),
    !isAllowed && h('span', { class: 'badge caution' }, 'Needs your permission'),
    !isAllowed && button('Allow', () => obtainAccess(origins)),
    button('Remove', () => worker('removeSite', { id })),
  );
}

async function list(): Promise<Listed[]> {
  const sites = await worker('listSites', {});
  return Promise.all(
    sites.map(async ({ id, name, origins }) => ({ id, name, origins, isAllowed: await hasAccess(origins) })),
  );
}

const refresh = keepFresh(list, (sites) => {
  draw(part('#sites'), sites, () => sites.map(siteView));
  exporter.disabled = sites.length === 0;
});

async function exportSites(): Promise<void> {
  const text = await worker('exportSites', {});
  h('a', { href: `data:application/json,${encodeURIComponent(text)}`, download: 'sites.json' }).click();
}

async function importSites(): Promise<void> {
  const [file] = picker.files ?? [];
  picker.value = ''; // Or choosing the same file again, once mended, would be no change.
  if (!file) return;
  if (file.size > maxFileBytes)
    throw new Error(`${file.name} is over 1 MiB. Choose a file that the extension exported.`);
  await worker('importSites', { text: await file.text() });
}

exporter.addEventListener('click', () => act(exportSites));
part('#import').addEventListener('click', () => picker.click());
picker.addEventListener('change', () => act(importSites));
