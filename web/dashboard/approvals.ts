import { ApprovalCard } from '../shared/approval.ts';
import type { Call } from '../shared/call.ts';
import { arrange, h } from '../shared/dom.ts';
import type { Transport } from '../shared/transport.ts';
import { visibleText } from '../shared/visible.ts';
import { section } from './parts.ts';
import type { HostState } from './watch.ts';

/** The calls that wait for the operator. It is hidden when there are none. */
export class ApprovalsView {
  readonly #list = h('div', { class: 'column' });
  readonly element = section('approvals', 'Waiting for your approval', this.#list);
  readonly #transport: Transport;
  #cards = new Map<string, ApprovalCard>();

  constructor(transport: Transport) {
    this.#transport = transport;
    this.element.hidden = true;
  }

  /** Shows the oldest first, so that a new one moves no other. */
  update({ pending, workspaces }: HostState): void {
    const newCard = (call: Call) => {
      const card = new ApprovalCard(this.#transport, call);
      const path = workspaces.length > 1 && workspaces.find(({ id }) => id === call.workspace_id)?.path;
      if (path) card.element.firstChild?.after(h('p', { class: 'muted path' }, 'In ', visibleText(path)));
      return card;
    };
    const previous = this.#cards;
    this.#cards = new Map(pending.map((call) => [call.id, previous.get(call.id) ?? newCard(call)]));
    for (const [id, card] of previous) if (!this.#cards.has(id)) card.close();
    arrange(this.#list, [...this.#cards.values()].map((card) => card.element).reverse());
    this.element.hidden = pending.length === 0;
  }

  close(): void {
    for (const card of this.#cards.values()) card.close();
  }
}
