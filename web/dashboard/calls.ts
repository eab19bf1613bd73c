import { CallList } from '../shared/call-list.ts';
import { callLink, section } from './parts.ts';
import type { View, ViewContext } from './view.ts';

/** Outlives the view, so that coming back from a call finds the same search and page. */
let kept: CallList | undefined;

/** The chosen workspace's timeline. */
export function callsView(context: ViewContext): View {
  kept ??= new CallList(context.transport, { link: callLink, workspace: context.status().workspace_id });
  const list = kept;
  return { element: section('calls', 'Calls', list.element), refresh: () => list.refresh() };
}
