// The dashboard: sign in, lay out the views, and hand each the host's state whenever it changes. The views know the
// host only as a Transport, so they work over any channel.

import { approvalStyles } from '../shared/approval.ts';
import { fill, h } from '../shared/dom.ts';
import liveViewStyles from '../shared/live-view.css';
import { ApprovalsView } from './approvals.ts';
import { CallsView } from './calls.ts';
import { HaltView } from './halt.ts';
import { HostView } from './host.ts';
import { httpTransport } from './http.ts';
import { explainSignOut, signIn } from './login.ts';
import { NoticesView } from './notices.ts';
import { badge } from './parts.ts';
import { RulesView } from './rules.ts';
import { runBox } from './run-box.ts';
import { SetupView } from './setup.ts';
import viewStyles from './views.css';
import { watchHost } from './watch.ts';

const practiceUrl = `http://practice.localhost:${location.port || 80}/`;
const linkState = h('span', { role: 'status' });
const header = h('header', { class: 'masthead' });
const main = h('main');

async function showDashboard(token: string): Promise<void> {
  const transport = httpTransport(token);
  const approvals = new ApprovalsView(transport);
  const calls = new CallsView(transport);
  const host = new HostView();
  const halt = new HaltView(transport);
  const notices = new NoticesView();
  const rules = new RulesView(transport);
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
  const side = h('div', { class: 'column', hidden: true }, host.element, rules.element, setup.element);
  showHeader(halt);
  fill(main, outage, notices.element, work, side);

  await watchHost(transport, {
    onState(state) {
      approvals.update(state.pending);
      calls.update(state.calls);
      host.update(state.status);
      halt.update(state.status.halted);
      notices.update(state);
      rules.update(state.rules);
      setup.update(state.pairings);
      const news = state.status.halted ? 'halted' : state.pending.length;
      document.title = news ? `(${news}) farhand` : 'farhand';
      work.hidden = side.hidden = false;
    },
    onLink(isUp) {
      outage.hidden = isUp;
      fill(linkState, isUp ? badge('good', 'Live') : badge('caution', 'Reconnecting'));
    },
  });
}

function showHeader(halt?: HaltView): void {
  const masthead = h(
    'div',
    null,
    h('img', { src: '/assets/icon.svg', alt: '', width: 24, height: 24 }),
    h('h1', null, 'farhand'),
    linkState,
    h('a', { href: practiceUrl, target: '_blank' }, 'Practice chat'),
    halt?.button,
  );
  fill(header, masthead, halt?.element);
}

function showSignedOut(error: unknown): void {
  document.title = 'farhand';
  fill(linkState);
  showHeader();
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

showHeader();
fill(document.body, header, main);

// A login link pasted into this tab changes only the fragment, which by itself loads nothing.
addEventListener('hashchange', () => location.reload());
signIn().then(showDashboard).catch(showSignedOut);
