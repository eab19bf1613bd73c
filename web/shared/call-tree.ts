// Calls in the order of their tree.

import type { Call } from './call.ts';

export interface Nested {
  call: Call;
  depth: number;
  /** The highest call above it that is listed, or else itself. */
  root: Call;
}

/** Takes a list that is newest first, and moves each call under its parent, if that is listed, oldest first. */
export function nest(calls: Call[], isOldestFirst = false): Nested[] {
  const listed = new Set(calls.map(({ id }) => id));
  const byParent = Map.groupBy(calls, ({ parent = '' }) => (listed.has(parent) ? parent : ''));
  const walk = (call: Call, depth: number, root: Call): Nested[] => [
    { call, depth, root },
    ...(byParent.get(call.id) ?? []).toReversed().flatMap((child) => walk(child, depth + 1, root)),
  ];
  const roots = byParent.get('') ?? [];
  return (isOldestFirst ? roots.toReversed() : roots).flatMap((root) => walk(root, 0, root));
}
