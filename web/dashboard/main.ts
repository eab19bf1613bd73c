// The dashboard: sign in, lay out the views, and hand each the host's state whenever it changes. The views know the
// host only as a Transport, so they work over any channel.

import { approvalStyles } from '../shared/approval.ts';
import { fill, h } from '../shared/dom.ts';
import liveViewStyles from '../shared/live-view.css';
import { ApprovalsView } from './approvals.ts';
import { CallsView } from './calls.ts';
import { HostView } from './host.ts';
import { httpTransport } from './http.ts';
import { explainSignOut, signIn } from './login.ts';
import { badge } from './parts.ts';
import { runBox } from './run-box.ts';
import { SetupView } from './setup.ts';
import viewStyles from './views.css';
import { watchHost } from './watch.ts';

const practiceUrl = `http://practice.localhost:${location.port || 80}/`;
const linkState = h('span', { role: 'status' });
const main = h('main');

async function showDashboard(token: string): Promise<void> {
  const transport = httpTransport(token);
  const approvals = new ApprovalsView(transport);
  const calls = new CallsView(transport);
  const host = new HostView();
  const setup = new SetupView(transport, practiceUrl);
  const outage = h(
    'p',
    { class: 'notice outage', hidden: true },
    'The host is not answering. If it has stopped, run ',
    h('code', null, 'farhand up'),
    '; this page will catch up by itself.',
  );
  const command = runBox(transport, (call) => calls.reveal(call));
  const work = h('div', { class: 'column', hidden: true }, approvals.element, command, calls.element);
  const side = h('div', { class: 'column', hidden: true }, host.element, setup.element);
  fill(main, outage, work, side);

  await watchHost(transport, {
    onState(state) {
      approvals.update(state.pending);
      calls.update(state.calls);
      host.update(state.status);
      setup.update(state.pairings);
      document.title = state.pending.length > 0 ? `(${state.pending.length}) farhand` : 'farhand';
      work.hidden = side.hidden = false;
    },
    onLink(isUp) {
      outage.hidden = isUp;
      fill(linkState, isUp ? badge('good', 'Live') : badge('caution', 'Reconnecting'));
    },
  });
}

function showSignedOut(error: unknown): void {
  document.title = 'farhand';
  fill(linkState);
  fill(
    main,
    h(
      'section',
      { class: 'card signed-out' },
      h('h2', null, 'Sign in from your terminal'),
      h('p', { class: 'muted' }, explainSignOut(error), ' Run this on the host for a new link:'),
      h('pre', null, 'farhand open'),
    ),
  );
}

const styles = new CSSStyleSheet();
styles.replaceSync(liveViewStyles + viewStyles + approvalStyles);
document.adoptedStyleSheets = [styles];

const masthead = h(
  'div',
  null,
  h('img', { src: '/assets/icon.svg', alt: '', width: 24, height: 24 }),
  h('h1', null, 'farhand'),
  linkState,
  h('a', { href: practiceUrl, target: '_blank' }, 'Practice chat'),
);
fill(document.body, h('header', { class: 'masthead' }, masthead), main);

// A login link pasted into this tab changes only the fragment, which by itself loads nothing.
addEventListener('hashchange', () => location.reload());
signIn().then(showDashboard).catch(showSignedOut);
