import { Actions } from '../../shared/actions.ts';
import { h } from '../../shared/dom.ts';
import { LiveView } from '../../shared/live-view.ts';
import type { Stream } from '../../shared/screen.ts';
import type { CallControl } from './control.ts';

/** A call's output, and the way to type into it. */
export interface Output {
  readonly element: HTMLElement;
  /** A promise holds back the next piece until this one is on show. */
  write(bytes: Uint8Array, stream: Stream): unknown;
  skip(byteCount: number): void;
  /** Says whether the call takes input now. */
  setLive(isLive: boolean): void;
  /** Says that nothing more will be written. */
  finish?(): void;
}

/** The output of an agent or a plan, which takes no input. */
export function transcriptOutput(): Output {
  const view = new LiveView();
  view.element.classList.add('transcript');
  return {
    element: view.element,
    write: (bytes, stream) => view.write(bytes, stream),
    skip: (byteCount) => view.skip(byteCount),
    setLive() {},
  };
}

/** The live view with a line for input: for a call that has no terminal, or a build that has no xterm.js. */
export function plainOutput(id: string, control: CallControl): Output {
  const view = new LiveView();
  const actions = new Actions();
  const field = h('input', {
    'aria-label': 'Input',
    placeholder: 'Type a line of input',
    autocomplete: 'off',
    spellcheck: 'false',
  });
  const send = h('button', null, 'Send');
  const hint = h('small', { class: 'muted' }, 'To attach a terminal, run ', h('code', null, `farhand attach ${id}`));
  const form = h('form', { hidden: true, onsubmit: submit }, field, send, hint);

  function submit(event: Event): void {
    event.preventDefault();
    actions.run(send, async () => {
      const line = field.value;
      await control.type(`${line}\n`);
      if (field.value === line) field.value = '';
    });
  }

  return {
    element: h('div', { class: 'column' }, view.element, form, actions.problem),
    write: (bytes, stream) => view.write(bytes, stream),
    skip: (byteCount) => view.skip(byteCount),
    setLive: (isLive) => form.toggleAttribute('hidden', !isLive),
  };
}
