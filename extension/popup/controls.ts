// The popup's controls. Each has an id, by which it keeps the focus when its section is drawn again.

import { h } from '../../web/shared/dom.ts';

/** Does what a control stands for, reports any failure, and shows the state that results. */
export type Act = (action: () => Promise<unknown>) => void;

export function button(id: string, label: string, onPress: () => void, isPrimary = false): HTMLElement {
  // The second half of a double click on Halt must not resume.
  const onclick = (event: MouseEvent) => event.detail <= 1 && onPress();
  return h('button', { type: 'button', id, class: isPrimary && 'primary', onclick }, label);
}

export function toggle(id: string, label: string, checked: boolean, onChange: (isOn: boolean) => void): HTMLElement {
  const input = h('input', { type: 'checkbox', role: 'switch', id, checked, onchange: () => onChange(input.checked) });
  return labelled(id, label, input);
}

/** `options` are pairs of a value and its label. */
export function choice(
  id: string,
  label: string,
  options: [string, string][],
  chosen: string | undefined,
  onChange: (value: string) => void,
): HTMLElement {
  const items = options.map(([value, text]) => h('option', { value, selected: value === chosen }, text));
  const select = h('select', { id, onchange: () => onChange(select.value) }, ...items);
  return labelled(id, label, select);
}

function labelled(id: string, label: string, control: HTMLElement): HTMLElement {
  return h('div', { class: 'row' }, h('label', { class: 'grow', for: id }, label), control);
}
