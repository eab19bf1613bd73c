import { fill, h } from '../shared/dom.ts';
import type { HostState } from './watch.ts';

/** Chooses the workspace that this tab is about. It is hidden while there is only one. */
export class WorkspaceChooser {
  readonly element = h('select', { 'aria-label': 'Workspace', hidden: true });
  #shown = '';

  constructor() {
    // The choice lives in the address, so each tab has its own. A subpath means nothing in another workspace.
    this.element.addEventListener('change', () => {
      location.assign(`/?workspace=${encodeURIComponent(this.element.value)}${location.hash.split('/')[0]}`);
    });
  }

  update({ status, workspaces }: HostState): void {
    const ids = workspaces.map(({ id }) => id).join();
    if (ids === this.#shown) return; // redrawing would close an open menu
    this.#shown = ids;
    const folder = (path: string) => path.slice(path.lastIndexOf('/') + 1);
    const options = workspaces.map(({ id, path }) => {
      const isAmbiguous = workspaces.some((other) => other.id !== id && folder(other.path) === folder(path));
      return h('option', { value: id, selected: id === status.workspace_id }, isAmbiguous ? path : folder(path));
    });
    fill(this.element, ...options);
    this.element.hidden = workspaces.length < 2;
  }
}
