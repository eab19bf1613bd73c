// The one control that belongs to a whole chat: the button that teaches the model to write calls.

import { h } from '../../web/shared/dom.ts';
import { messageOf } from '../messages.ts';
import { button, shadowed } from './shadow.ts';

const problemMs = 12_000;

export class Dock {
  private readonly problem = h('p', { role: 'status' });
  private readonly element: HTMLElement;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(addInstructions: () => Promise<void>) {
    const add = button('Add farhand instructions', () => {
      this.say('');
      addInstructions().catch((error) => this.say(messageOf(error)));
    });
    add.title = 'Put the text that teaches the model to use your machine into the message box';
    this.element = shadowed('farhand-dock', h('div', { class: 'dock' }, add, this.problem));
  }

  show(shown: boolean): void {
    if (!shown) this.element.remove();
    else if (!this.element.isConnected) document.body.append(this.element);
  }

  private say(text: string): void {
    this.problem.textContent = text;
    clearTimeout(this.timer);
    if (text) this.timer = setTimeout(() => this.say(''), problemMs);
  }
}
