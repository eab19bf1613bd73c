// The pages on which the operator manages the host, as opposed to watching its calls. Each is one file, built from
// the panels, lists and forms of controls.ts.

import type { Page } from '../view.ts';
import { accessView } from './access.ts';
import { AuditView } from './audit.ts';
import { FilesView } from './files.ts';
import baseStyles from './manage.css';
import { networkView } from './network.ts';
import plansStyles from './plans.css';
import { plansView } from './plans.ts';
import { settingsView } from './settings.ts';
import { skillsView } from './skills.ts';
import { tunnelsView } from './tunnels.ts';

export const manageStyles = baseStyles + plansStyles;

export const managePages: Page[] = [
  { id: 'files', title: 'Files', create: (context) => new FilesView(context) },
  { id: 'plans', title: 'Plans', create: plansView },
  { id: 'skills', title: 'Skills', create: skillsView },
  { id: 'network', title: 'Network', create: networkView },
  { id: 'tunnels', title: 'Tunnels', create: tunnelsView },
  { id: 'access', title: 'Access', create: accessView },
  { id: 'audit', title: 'Audit', create: (context) => new AuditView(context) },
  { id: 'settings', title: 'Settings', create: settingsView },
];
