import { CallList } from '../shared/call-list.ts';
import { callLink, section } from './parts.ts';
import type { View, ViewContext } from './view.ts';

/** The chosen workspace's timeline. */
export function callsView(context: ViewContext): View {
  const list = new CallList(context.transport, { link: callLink, workspace: context.status().workspace_id });
  return { element: section('calls', 'Calls', list.element), refresh: () => list.refresh() };
}
