import { ApprovalCard } from '../shared/approval.ts';
import type { Call } from '../shared/call.ts';
import { arrange, h } from '../shared/dom.ts';
import type { Transport } from '../shared/transport.ts';
import { section } from './parts.ts';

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

  /** Takes the pending calls newest first, and shows them oldest first, so that a new one moves no other. */
  update(pending: Call[]): void {
    const previous = this.#cards;
    this.#cards = new Map(
      pending.map((call) => [call.id, previous.get(call.id) ?? new ApprovalCard(this.#transport, call)]),
    );
    for (const [id, card] of previous) if (!this.#cards.has(id)) card.close();
    arrange(this.#list, [...this.#cards.values()].map((card) => card.element).reverse());
    this.element.hidden = pending.length === 0;
  }
}
