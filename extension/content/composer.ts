// The site's message box. It is looked for afresh each time, since sites replace it freely.

import { sleep } from '../../web/shared/transport.ts';
import { editorFor } from '../editors/index.ts';
import type { Site } from '../site.ts';

/** How long after the last key the user counts as still typing. */
const typingMs = 1_200;

/** Editors restyle spaces and turn fences into markup, so a read-back ignores both. */
const essence = (text: string) => text.replace(/[\s`]+/g, '');

export class Composer {
  private typingUntil = 0;

  constructor(private readonly site: Site) {
    // Not "input", which our own insertions fire too.
    const noteTyping = ({ isTrusted }: Event) => {
      if (isTrusted) this.typingUntil = performance.now() + typingMs;
    };
    addEventListener('beforeinput', noteTyping, { capture: true, passive: true });
  }

  exists(): boolean {
    return this.site.selectors.composer.some((selector) => document.querySelector(selector));
  }

  async untilIdle(): Promise<void> {
    while (performance.now() < this.typingUntil) await sleep(this.typingUntil - performance.now());
  }

  /** Adds text after any draft. It writes once and never retries, which could leave two copies. */
  async append(text: string): Promise<void> {
    const { name, maxChars } = this.site;
    const element = this.find();
    const editor = element && editorFor(element);
    if (!editor) throw new Error(`The message box of ${name} was not found. Show it and try again.`);

    const draft = editor.text();
    if (maxChars !== null && draft.length + text.length > maxChars) {
      throw new Error(`This does not fit in the message box of ${name}. Send or shorten the draft and try again.`);
    }
    editor.append(draft.trim() ? `\n\n${text}` : text);
    // An editor takes in a change, or undoes it, only after the current task.
    await sleep(0);
    if (!essence(editor.text()).includes(essence(text))) {
      throw new Error(`The message box of ${name} did not take the text as it was. Check it before you send it.`);
    }
  }

  /** Passes over composers left hidden in the page, and editors inside messages. */
  private find(): HTMLElement | undefined {
    const { composer, assistant, user } = this.site.selectors;
    const inMessage = [...assistant, ...user].join(',');
    return composer
      .flatMap((selector) => [...document.querySelectorAll<HTMLElement>(selector)])
      .find((element) => element.checkVisibility({ visibilityProperty: true }) && !element.closest(inMessage));
  }
}
