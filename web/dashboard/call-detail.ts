import { Actions } from '../shared/actions.ts';
import { type Call, formatBytes, formatDuration, isFinal } from '../shared/call.ts';
import { h } from '../shared/dom.ts';
import { followCall } from '../shared/follow.ts';
import { LiveView } from '../shared/live-view.ts';
import { plan } from '../shared/plan.ts';
import { HostError, request, type Transport } from '../shared/transport.ts';

/** One call: what it runs, its output as it comes, a line to type into it, and Stop. */
export class CallDetail {
  readonly element: HTMLElement;
  readonly #transport: Transport;
  readonly #path: string;
  readonly #closed = new AbortController();
  readonly #actions = new Actions();
  readonly #view = new LiveView();
  readonly #plan = h('div');
  readonly #text = h('pre', { class: 'text muted', hidden: true });
  readonly #facts = h('span', { class: 'muted' });
  readonly #input = h('input', { 'aria-label': 'Input', autocomplete: 'off', spellcheck: 'false' });
  readonly #send = h('button', null, 'Send');
  readonly #typing = h('form', { hidden: true, onsubmit: (event) => this.#type(event) }, this.#input, this.#send);
  readonly #stop = h('button', { type: 'button', class: 'stop', hidden: true }, 'Stop');

  constructor(transport: Transport, id: string, onCall: (call: Call) => void) {
    this.#transport = transport;
    this.#path = `/v1/calls/${id}`;
    this.#input.placeholder = 'Type a line of input';
    this.#stop.addEventListener('click', () =>
      this.#actions.run(this.#stop, () => request(transport, 'POST', `${this.#path}/stop`)),
    );
    const footer = h('footer', null, this.#facts, this.#typing, this.#stop);
    const parts = [this.#plan, this.#view.element, this.#text, this.#actions.problem, footer];
    this.element = h('div', { class: 'call-detail' }, ...parts);

    followCall(transport, id, {
      signal: this.#closed.signal,
      onCall: (call) => {
        this.#update(call);
        onCall(call);
      },
      onOutput: (bytes, stream) => this.#view.write(bytes, stream),
      onSkip: (byteCount) => this.#view.skip(byteCount),
    }).catch((error) => this.#actions.report(error));
  }

  close(): void {
    this.#closed.abort();
    this.element.remove();
  }

  #update(call: Call): void {
    const ended = isFinal(call.status);
    const printed = call.output_bytes + (call.stderr_bytes ?? 0);
    if (!this.#plan.hasChildNodes()) this.#plan.append(plan(call.tool, call.args));
    this.#stop.hidden = ended;
    this.#typing.hidden = ended || call.status === 'pending';
    // Text mostly repeats the output. With none, it is the only place that says what happened.
    this.#text.hidden = !ended || printed > 0;
    this.#text.textContent = call.text || 'No output.';
    this.#facts.textContent = [
      `Call ${call.id}`,
      call.exit_code !== null && `exit ${call.exit_code}`,
      ended && printed > 0 && `${formatBytes(printed)} of output`,
      call.cpu_ms && `${formatDuration(call.cpu_ms)} of CPU`,
      call.peak_memory_bytes && `${formatBytes(call.peak_memory_bytes)} of memory`,
    ]
      .filter(Boolean)
      .join(' · ');
  }

  #type(event: Event): void {
    event.preventDefault();
    this.#actions.run(this.#send, async () => {
      const line = this.#input.value;
      const reply = await this.#transport({ method: 'POST', path: `${this.#path}/input`, body: `${line}\n` });
      if (reply.status !== 200) throw new HostError(reply);
      if (this.#input.value === line) this.#input.value = '';
    });
  }
}
