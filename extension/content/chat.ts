// The controller of one conversation: it keeps a panel under each finished block. All that it starts
// ends when it is closed, so nothing of one conversation can land in the next.

import type { Site } from '../site.ts';
import { type Block, findBlocks } from './blocks.ts';
import type { Composer } from './composer.ts';
import { Dock } from './dock.ts';
import { Host } from './host.ts';
import { limiter } from './limiter.ts';
import { Panel } from './panel.ts';

/** How long a block must stay the same to count as finished. */
const settleMs = 250;
/** The same, while the site says that it is still writing: such signs can get stuck. */
const stuckMs = 30_000;

export class Chat {
  private readonly host: Host;
  private readonly dock: Dock;
  private readonly limit = limiter(4);
  /** By block identity. */
  private readonly panels = new Map<string, Panel>();
  /** When each block that has no panel yet was first seen as it is now. */
  private unsettled = new Map<string, number>();
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly site: Site,
    readonly conversation: string,
    private readonly composer: Composer,
    private readonly requestScan: () => void,
  ) {
    this.host = new Host(conversation);
    this.dock = new Dock(async () => composer.append(await this.host.instructions()));
  }

  scan(): void {
    const blocks = findBlocks(this.site);
    const present = new Set(blocks.map((block) => block.identity));
    for (const [identity, panel] of this.panels) {
      if (present.has(identity)) continue;
      panel.close();
      this.panels.delete(identity);
    }
    for (const block of this.settle(blocks.filter(({ identity }) => !this.panels.has(identity)))) {
      const { host, composer, limit } = this;
      const isCurrent = () => findBlocks(this.site).some(({ identity }) => identity === block.identity);
      this.panels.set(block.identity, new Panel(block, { host, composer, limit, isCurrent }));
    }
    for (const block of blocks) this.panels.get(block.identity)?.placeAfter(block.element);
    this.removeCopies();
    this.dock.show(this.composer.exists());
  }

  /** Catches up with what other tabs did while this one was hidden. */
  refresh(): void {
    this.requestScan();
    for (const panel of this.panels.values()) panel.refresh();
  }

  close(): void {
    clearTimeout(this.timer);
    this.dock.show(false);
    for (const panel of this.panels.values()) panel.close();
  }

  /** Returns the blocks that are finished, and arranges another look at the rest. */
  private settle(blocks: Block[]): Block[] {
    const now = performance.now();
    const unsettled = new Map<string, number>();
    const finished: Block[] = [];
    let soonest = Number.POSITIVE_INFINITY;
    for (const block of blocks) {
      const since = this.unsettled.get(block.identity) ?? now;
      const wait = since + (block.streaming ? stuckMs : settleMs) - now;
      if (wait <= 0) {
        finished.push(block);
      } else {
        unsettled.set(block.identity, since);
        soonest = Math.min(soonest, wait);
      }
    }
    this.unsettled = unsettled;
    clearTimeout(this.timer);
    if (unsettled.size > 0) this.timer = setTimeout(this.requestScan, soonest);
    return finished;
  }

  /** A site that re-renders by copying markup leaves empty shells of our elements behind. */
  private removeCopies(): void {
    const ours = new Set<Element>([...this.panels.values()].flatMap((panel) => panel.elements));
    for (const element of document.querySelectorAll('farhand-call, farhand-notice')) {
      if (!ours.has(element)) element.remove();
    }
  }
}
