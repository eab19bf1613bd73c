// One conversation in the page: a panel under each finished block, the dock and the loop. All that it
// starts ends when it is closed, so nothing of one conversation can land in the next.

import type { Site } from '../site.ts';
import { type Block, findPanelElements, holdBlock } from './blocks.ts';
import type { Composer } from './composer.ts';
import { Dock } from './dock.ts';
import { Host } from './host.ts';
import { limiter } from './limiter.ts';
import { Loop } from './loop.ts';
import { Outbox } from './outbox.ts';
import { Panel, type Source } from './panel.ts';
import type { Sight } from './sight.ts';
import { stuckMs, type Visit } from './visit.ts';

/** How long a block must stay the same to count as finished. */
const settleMs = 250;

interface Setting {
  site: Site;
  conversation: string;
  composer: Composer;
  visit: Visit;
  isReplacement: boolean;
  requestScan(): void;
}

export class Thread {
  private readonly closing = new AbortController();
  private readonly host: Host;
  private readonly outbox: Outbox;
  private readonly loop: Loop;
  private readonly dock: Dock;
  private readonly limit = limiter(4);
  /** By block identity. */
  private readonly shown = new Map<string, Panel>();
  private readonly selections: Panel[] = [];
  /** When each block that has no panel yet was first seen as it is now, and whether as part of a rewritten answer. */
  private unsettled = new Map<string, { since: number; wasRewritten: boolean }>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private introduced: string | undefined;
  private hasAskedNotice = false;

  constructor(private readonly setting: Setting) {
    const { site, conversation, composer, visit } = setting;
    const closed = this.closing.signal;
    const host = new Host(conversation);
    this.host = host;
    this.outbox = new Outbox(composer, visit, closed);
    this.loop = new Loop({
      ...{ site, host, composer, visit, closed, outbox: this.outbox },
      panelOf: ({ identity }) => this.shown.get(identity),
      onChange: (state, activity) => this.dock.showState(state, activity),
    });
    this.dock = new Dock({
      addInstructions: async () => composer.append(await host.instructions()),
      set: (switches) => this.loop.set(switches),
      stop: () => this.loop.stop('You stopped it.', false),
    });
  }

  show(sight: Sight): void {
    const { blocks } = sight;
    this.introduce(sight);
    this.dropGone(blocks);
    for (const { block, wasRewritten } of this.settle(blocks.filter(({ identity }) => !this.shown.has(identity)))) {
      this.shown.set(block.identity, this.panelFor(block, wasRewritten));
    }
    for (const block of blocks) this.shown.get(block.identity)?.placeAfter(block.element);
    this.removeCopies();
    this.dock.show(this.setting.composer.exists());
    this.loop.see(sight);
  }

  offerSelection(text: string, after: Element): void {
    const identity = `selection ${Date.now()} ${text}`;
    this.selections.push(this.open({ text, identity, element: after, isSelection: true }, () => true));
  }

  refresh(): void {
    this.refreshSwitches();
    for (const panel of this.panels) panel.refresh();
  }

  /** If the worker cannot be asked, it will let nothing run or be sent either. */
  refreshSwitches(): void {
    this.loop.refresh().catch(() => {});
  }

  close(): void {
    this.closing.abort();
    clearTimeout(this.timer);
    this.dock.show(false);
    for (const panel of this.panels) panel.close();
  }

  private get panels(): Panel[] {
    return [...this.shown.values(), ...this.selections];
  }

  /** Tells the worker what the page shows, whenever its finished blocks change. */
  private introduce(sight: Sight): void {
    const finished = sight.blocks.filter(({ streaming }) => !streaming);
    const summary = `${sight.isEmpty} ${finished.length} ${finished.at(-1)?.identity}`;
    if (summary === this.introduced) return;
    this.introduced = summary;
    const { visit, conversation, isReplacement } = this.setting;
    // An empty page under an address has yet to show whether it is a new chat or an old one.
    if (!conversation || !sight.isEmpty) this.host.introduce(visit.introduction(sight, isReplacement));
    this.refreshSwitches();
  }

  private get namesMessages(): boolean {
    const { messageIdAttributes, selectors } = this.setting.site;
    return messageIdAttributes.length + selectors.messageId.length > 0;
  }

  private dropGone(blocks: Block[]): void {
    const { visit } = this.setting;
    const present = new Set(blocks.map(({ identity }) => identity));
    for (const [identity, panel] of this.shown) {
      if (present.has(identity)) continue;
      for (const runner of panel.runners) visit.attempts.set(runner.past.key, runner.nextNumber);
      visit.departed.add(identity);
      panel.close();
      this.shown.delete(identity);
    }
  }

  private panelFor(block: Block, wasRewritten: boolean): Panel {
    const { site, visit } = this.setting;
    const { text, identity, element, streaming } = block;
    const isRegenerated =
      visit.departed.delete(identity) && wasRewritten && block.newest && !streaming && !this.namesMessages;
    if (isRegenerated) visit.regenerates(block);
    const earlierAttempts = isRegenerated ? new Map(visit.attempts) : undefined;
    const refusal = block.whole
      ? undefined
      : (block.reason ?? 'Only part of this block is in the page, so it cannot be run.');
    const isCurrent = () => holdBlock(site, identity);
    return this.open({ text, identity, element, refusal, isStuck: streaming, earlierAttempts }, isCurrent);
  }

  private open(source: Source, isCurrent: () => boolean): Panel {
    const { host, outbox, limit } = this;
    if (!this.hasAskedNotice) {
      this.hasAskedNotice = true;
      // The panel says so if the host is out of reach.
      host.ask('notice', {}).then(
        (notice) => notice && this.dock.say(notice),
        () => {},
      );
    }
    return new Panel(source, { host, outbox, limit, isCurrent });
  }

  /** Returns the blocks that are finished, and arranges another look at the rest. */
  private settle(blocks: Block[]): { block: Block; wasRewritten: boolean }[] {
    const now = performance.now();
    const earlier = this.unsettled;
    this.unsettled = new Map();
    let soonest = Number.POSITIVE_INFINITY;
    const finished = blocks.flatMap((block) => {
      const seen = earlier.get(block.identity) ?? { since: now, wasRewritten: false };
      seen.wasRewritten ||= block.newest && this.setting.visit.isRewritten;
      // A block that is done may stand above much that is still coming.
      if (block.streaming && block.newest) seen.since = Math.max(seen.since, this.setting.visit.grewAt);
      const wait = seen.since + (block.streaming ? stuckMs : settleMs) - now;
      if (wait <= 0) return [{ block, wasRewritten: seen.wasRewritten }];
      this.unsettled.set(block.identity, seen);
      soonest = Math.min(soonest, wait);
      return [];
    });
    clearTimeout(this.timer);
    if (this.unsettled.size > 0) this.timer = setTimeout(this.setting.requestScan, soonest);
    return finished;
  }

  /** A site that re-renders by copying markup leaves empty shells of our elements behind. */
  private removeCopies(): void {
    const ours = new Set<Element>(this.panels.flatMap((panel) => panel.elements));
    for (const element of findPanelElements(this.setting.site)) {
      if (!ours.has(element)) element.remove();
    }
  }
}
