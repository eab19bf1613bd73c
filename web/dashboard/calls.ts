import { Actions } from '../shared/actions.ts';
import { type Call, formatDuration, formatTime, isFinal, type Status, shortCaller } from '../shared/call.ts';
import { arrange, fill, h } from '../shared/dom.ts';
import { request, type Transport } from '../shared/transport.ts';
import { visibleText } from '../shared/visible.ts';
import { CallDetail } from './call-detail.ts';
import { badge, section, type Tone } from './parts.ts';
import { callsPerPage } from './watch.ts';

/** The calls, newest first. One at a time is open, which bounds the requests that wait at the host. */
export class CallsView {
  readonly element: HTMLElement;
  readonly #transport: Transport;
  readonly #list = h('ul');
  readonly #empty = h('p', { class: 'empty muted' }, 'Nothing has run yet. Calls appear here as they start.');
  readonly #actions = new Actions();
  readonly #older = h('button', { type: 'button', hidden: true }, 'Show older calls');
  #rows = new Map<string, Row>();
  #open: Row | undefined;
  /** How many calls the user has asked to see. */
  #wanted = callsPerPage;

  constructor(transport: Transport) {
    this.#transport = transport;
    this.#older.addEventListener('click', () => this.#actions.run(this.#older, () => this.#showOlder()));
    const card = h('div', { class: 'card' }, this.#empty, this.#list);
    this.element = section('calls', 'Calls', card, this.#actions.problem, this.#older);
  }

  /** Takes the newest page of calls. */
  update(newest: Call[]): void {
    // If even the page's oldest call is new, others may have been missed, and older rows would hide the gap.
    if (!this.#rows.has(newest.at(-1)?.id ?? '')) this.#wanted = callsPerPage;
    const known = this.#rows.size;
    this.#merge(newest);
    if (this.#rows.size > known && this.#rows.size >= this.#wanted) this.#older.hidden = false;

    // A call that has left the page is no longer kept up to date by it, so one that is alive is asked after.
    const onPage = new Set(newest.map((call) => call.id));
    for (const [index, row] of this.#sorted().entries()) {
      if (onPage.has(row.call.id) || row === this.#open) continue;
      if (!isFinal(row.call.status)) this.#refresh(row);
      else if (index >= this.#wanted) this.#rows.delete(row.call.id);
    }
    this.#draw();
  }

  /** Opens a call, adding it if the host has yet to announce it. */
  reveal(call: Call): void {
    this.#merge([call]);
    this.#draw();
    const row = this.#rows.get(call.id);
    if (row && row !== this.#open) this.#toggle(row);
  }

  async #showOlder(): Promise<void> {
    const path = `/v1/calls?limit=${callsPerPage}&before=${this.#sorted().slice(0, this.#wanted).at(-1)?.call.id}`;
    const { calls } = await request<{ calls: Call[] }>(this.#transport, 'GET', path);
    this.#wanted += callsPerPage;
    this.#older.hidden = calls.length < callsPerPage;
    this.#merge(calls);
    this.#draw();
  }

  #refresh(row: Row): void {
    request<Call>(this.#transport, 'GET', `/v1/calls/${row.call.id}?wait=0`).then(
      (call) => row.update(call),
      () => {}, // the next update asks again
    );
  }

  #merge(calls: Call[]): void {
    for (const call of calls) {
      const row: Row = this.#rows.get(call.id) ?? new Row(call, () => this.#toggle(row));
      this.#rows.set(call.id, row);
      row.update(call);
    }
  }

  #sorted(): Row[] {
    return [...this.#rows.values()].sort((a, b) => Date.parse(b.call.created_at) - Date.parse(a.call.created_at));
  }

  #draw(): void {
    const elements = this.#sorted().map((row) => row.element);
    arrange(this.#list, elements);
    this.#empty.hidden = elements.length > 0;
  }

  #toggle(row: Row): void {
    this.#open?.show(undefined);
    this.#open = row === this.#open ? undefined : row;
    this.#open?.show(new CallDetail(this.#transport, row.call.id, (call) => row.update(call)));
  }
}

const tones: Record<Status, Tone> = {
  pending: 'caution',
  running: 'busy',
  waiting: 'caution',
  ok: 'good',
  error: 'bad',
  timeout: 'bad',
  stopped: 'quiet',
  denied: 'quiet',
  lost: 'bad',
};

class Row {
  readonly element: HTMLElement;
  call: Call;
  readonly #header: HTMLElement;
  readonly #status = h('span', { class: 'status' });
  readonly #duration = h('span', { class: 'duration muted' });
  #detail: CallDetail | undefined;
  #clock: number | undefined;

  constructor(call: Call, onToggle: () => void) {
    this.call = call;
    this.#header = h(
      'button',
      { type: 'button', class: 'call-header', 'aria-expanded': 'false', onclick: onToggle },
      this.#status,
      h('span', { class: 'summary' }, visibleText(call.summary)),
      h('span', { class: 'caller muted', title: call.caller }, visibleText(shortCaller(call.caller))),
      h('time', { class: 'muted', datetime: call.created_at }, formatTime(call.created_at)),
      this.#duration,
    );
    this.element = h('li', { 'data-call-id': call.id }, this.#header);
  }

  update(call: Call): void {
    // News comes from the list and from the open call, in either order; an ended call never goes back.
    const shown = this.element.dataset.status as Status | undefined;
    if (shown === call.status || (shown && isFinal(shown))) return;
    this.call = call;
    this.element.dataset.status = call.status;
    const failed = call.status === 'ok' && Boolean(call.exit_code);
    fill(this.#status, failed ? badge('bad', `exit ${call.exit_code}`) : badge(tones[call.status], call.status));

    clearInterval(this.#clock);
    this.#duration.textContent = call.duration_ms > 0 ? formatDuration(call.duration_ms) : '';
    if (call.status === 'running' || call.status === 'waiting') {
      const start = Date.now() - call.duration_ms;
      this.#clock = setInterval(() => {
        this.#duration.textContent = formatDuration(Date.now() - start);
      }, 500);
    }
  }

  show(detail: CallDetail | undefined): void {
    this.#detail?.close();
    this.#detail = detail;
    this.#header.ariaExpanded = String(Boolean(detail));
    if (detail) this.element.append(detail.element);
  }
}
