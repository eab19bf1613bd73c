// The controller of the page at one address. It works out which conversation is on show, which the
// address alone does not say, and gives each a Thread of its own.

import { stateChanged } from '../loop-messages.ts';
import { anyOf, type Site } from '../site.ts';
import type { Composer } from './composer.ts';
import { Sight } from './sight.ts';
import { Thread } from './thread.ts';
import { Visit } from './visit.ts';

/** The visit of a chat that had no address, which the next Chat carries on if it has just been given one. */
let unnamed: Visit | undefined;

export class Chat {
  private visit: Visit;
  private thread: Thread | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly site: Site,
    readonly conversation: string,
    private readonly composer: Composer,
    private readonly requestScan: () => void,
  ) {
    this.visit = (conversation && unnamed) || new Visit();
    unnamed = undefined;
    chrome.runtime.onMessage.addListener(this.onMessage);
    const options = { capture: true, signal: this.closing.signal };
    addEventListener('click', this.onClick, options);
    addEventListener('keydown', this.onKey, options);
  }

  scan(): void {
    const sight = new Sight(this.site);
    let isReplacement = false;
    if (!this.visit.covers(sight, this.conversation !== '')) {
      this.visit = this.visit.next(this.conversation !== '');
      isReplacement = this.thread !== undefined;
      this.thread?.close();
      this.thread = undefined;
    }
    const { site, conversation, composer, visit, requestScan } = this;
    visit.see(sight);
    this.thread ??= new Thread({ site, conversation, composer, visit, requestScan, isReplacement });
    this.thread.show(sight);
  }

  /** Puts a toolbar for `text` after an element. Text that holds no call becomes a script to run. */
  offerSelection(text: string, after: Element): void {
    this.scan();
    this.thread?.offerSelection(text, after);
  }

  /** Catches up with what other tabs did while this one was hidden. */
  refresh(): void {
    this.requestScan();
    this.thread?.refresh();
  }

  close(): void {
    this.closing.abort();
    // A script that has outlived its extension has no runtime.
    chrome.runtime?.onMessage.removeListener(this.onMessage);
    this.thread?.close();
    if (!this.conversation) unnamed = this.visit;
  }

  private readonly onMessage = ({ name }: { name?: string }): undefined => {
    if (name === stateChanged) this.thread?.refreshSwitches();
  };

  /** The button that stops an answer is, or holds, the sign that one is being written. */
  private readonly onClick = ({ target, isTrusted }: Event) => {
    const control = target instanceof Element ? target.closest('button, [role="button"]') : null;
    const { streaming, assistant } = this.site.selectors;
    const isSign = (selector: string) => control?.matches(selector) || control?.querySelector(selector);
    if (streaming.some(isSign) && !assistant.some((selector) => control?.closest(selector))) this.visit.abandon();
    else if (isTrusted && target instanceof Node && this.composer.sendButton()?.contains(target)) this.visit.prompt();
  };

  /** On many sites Escape stops an answer, and Enter sends. An input method keeps both keys for itself. */
  private readonly onKey = ({ key, target, isTrusted, isComposing, shiftKey }: KeyboardEvent) => {
    if (!isTrusted || isComposing) return;
    if (key === 'Escape') this.visit.abandon();
    if (key !== 'Enter' || shiftKey || !(target instanceof Element)) return;
    if (target.closest(anyOf(this.site.selectors.composer)) && this.composer.text().trim()) this.visit.prompt();
  };
}
