import type { Call } from '../shared/call.ts';
import { arrange, h } from '../shared/dom.ts';
import { persist, request, sleep, type Transport } from '../shared/transport.ts';
import { visibleText } from '../shared/visible.ts';
import { Actions, badge, formatTime, plan, section } from './parts.ts';

/** A card may appear under a pointer that was about to click something else. */
const armingMs = 500;

/** The calls that wait for the operator. It is hidden when there are none. */
export class ApprovalsView {
  readonly #list = h('div', { class: 'column' });
  readonly element = section('approvals', 'Waiting for your approval', this.#list);
  readonly #transport: Transport;
  #cards = new Map<string, Card>();

  constructor(transport: Transport) {
    this.#transport = transport;
    this.element.hidden = true;
  }

  /** Takes the pending calls newest first, and shows them oldest first, so that a new one moves no other. */
  update(pending: Call[]): void {
    const previous = this.#cards;
    this.#cards = new Map(pending.map((call) => [call.id, previous.get(call.id) ?? new Card(this.#transport, call)]));
    for (const [id, card] of previous) if (!this.#cards.has(id)) card.close();
    arrange(this.#list, [...this.#cards.values()].map((card) => card.element).reverse());
    this.element.hidden = pending.length === 0;
  }
}

class Card {
  readonly element: HTMLElement;
  readonly #transport: Transport;
  readonly #path: string;
  readonly #closed = new AbortController();
  readonly #actions = new Actions();
  readonly #placeholder = h('p', { class: 'muted' }, 'Loading what it would run…');
  readonly #approve = this.#button('Approve', 'approve');

  constructor(transport: Transport, call: Call) {
    this.#transport = transport;
    this.#path = `/v1/calls/${call.id}`;
    this.#approve.classList.add('primary');
    this.#approve.disabled = true;

    const { approval } = call;
    const needs = (approval?.needs ?? []).map((need) => badge('caution', `needs ${need}`));
    const expiry = approval && h('span', { class: 'muted' }, `Expires at ${formatTime(approval.expires_at)}`);
    this.element = h(
      'article',
      { class: 'card approval', 'aria-label': `Approval of call ${call.id}` },
      h('header', null, h('h3', null, `A ${call.tool} call from `, visibleText(call.caller)), ...needs),
      approval && h('p', { class: 'reason' }, visibleText(approval.reason)),
      // The buttons come after the plan, which never scrolls by itself: reaching them means passing all of it.
      this.#placeholder,
      this.#actions.problem,
      h('footer', null, this.#approve, this.#button('Deny', 'deny'), expiry),
    );
    this.#showPlan().catch((error) => this.#actions.report(error));
  }

  close(): void {
    this.#closed.abort();
  }

  async #showPlan(): Promise<void> {
    const { signal } = this.#closed;
    const load = () => request<Call>(this.#transport, 'GET', `${this.#path}?wait=0`, { signal });
    const { args } = await persist(load, signal, (error) => this.#actions.report(error));
    this.#actions.problem.textContent = '';
    this.#placeholder.replaceWith(plan(args));
    await sleep(armingMs);
    this.#approve.disabled = false;
  }

  #button(label: string, verdict: 'approve' | 'deny'): HTMLButtonElement {
    const onclick = (event: MouseEvent) => {
      // The second click of a double click would land on the card that moves up into this one's place.
      if (event.detail > 1) return;
      this.#actions.run(button, () => request(this.#transport, 'POST', `${this.#path}/${verdict}`));
    };
    const button = h('button', { type: 'button', onclick }, label);
    return button;
  }
}
