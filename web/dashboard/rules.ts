import { Actions } from '../shared/actions.ts';
import { formatTime, shortCaller } from '../shared/call.ts';
import { arrange, h } from '../shared/dom.ts';
import { request, type Transport } from '../shared/transport.ts';
import { visibleText } from '../shared/visible.ts';
import { badge, section } from './parts.ts';
import type { Rule } from './watch.ts';

/** What runs without asking. It is hidden when there are no rules. */
export class RulesView {
  readonly #list = h('ul', { class: 'card' });
  readonly #actions = new Actions();
  readonly element = section('rules', 'Rules', this.#list, this.#actions.problem);
  readonly #transport: Transport;
  #rows = new Map<string, HTMLElement>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  update(rules: Rule[]): void {
    this.#rows = new Map(rules.map((rule) => [rule.id, this.#rows.get(rule.id) ?? this.#row(rule)]));
    arrange(this.#list, [...this.#rows.values()]);
    this.element.hidden = rules.length === 0;
  }

  #row(rule: Rule): HTMLElement {
    const revoke = h('button', { type: 'button' }, 'Revoke');
    revoke.addEventListener('click', (event) => {
      if (event.detail > 1) return; // the next rule moves up into this one's place
      this.#actions.run(revoke, () => request(this.#transport, 'DELETE', `/v1/rules/${rule.id}`));
    });
    const needs = (rule.needs ?? []).map((need) => badge(need === 'host' ? 'bad' : 'caution', need));
    const extent = rule.expires_at ? `Until ${formatTime(rule.expires_at)}` : 'In this workspace';
    return h(
      'li',
      null,
      h('div', null, h('p', null, subject(rule), ...needs), h('small', { class: 'muted' }, extent)),
      revoke,
      rule.warning && h('small', { class: 'warning' }, rule.warning),
    );
  }
}

function subject({ prefix, caller }: Rule): HTMLElement {
  const quoted = (word: string) => (/^[^\s'"]+$/.test(word) ? word : JSON.stringify(word));
  if (prefix) return h('code', null, visibleText(prefix.map(quoted).join(' ')));
  if (caller) return h('span', { title: caller }, 'Calls from ', visibleText(shortCaller(caller)));
  return h('span', null, 'Every call');
}
