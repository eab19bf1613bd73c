// Drives the real extension in Firefox, over WebDriver BiDi.

import { once } from 'node:events';
import { createServer } from 'node:net';
import puppeteer from 'puppeteer-core';
import { findProgram, lanName } from './browser.mjs';
import { writeExtension } from './extension.mjs';
import { until } from './host.mjs';

const geckoId = '{5f0c8f6e-3b1d-4c7a-9e52-fa7d4a2b6c19}';
/** Firefox would otherwise make one up for each profile. */
const uuid = '0d5c2a1e-7b64-4f0a-8c3d-9e1f2a3b4c5d';

export const firefoxUrl = (name) => `moz-extension://${uuid}/${name}`;

/** Sends all but loopback's traffic to a proxy that hangs up. */
async function offline(t) {
  const proxy = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  t.after(() => proxy.close());
  const { port } = proxy.address();
  return {
    'network.proxy.type': 1,
    'network.proxy.http': '127.0.0.1',
    'network.proxy.http_port': port,
    'network.proxy.ssl': '127.0.0.1',
    'network.proxy.ssl_port': port,
    'network.proxy.allow_bypass': false,
    'network.proxy.failover_direct': false,
    'network.proxy.no_proxies_on': lanName,
    'network.dns.localDomains': lanName,
    'network.dns.disablePrefetch': true,
    'network.trr.mode': 5,
  };
}

/** Starts headless Firefox on a new profile, with the extension and any further `preferences`. */
export async function launchFirefox(t, preferences = {}) {
  const extension = await writeExtension(t, 'firefox');
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: findProgram('FIREFOX', ['firefox-esr', 'firefox']),
    // Without this a driver may not enter an extension's pages.
    args: ['--remote-allow-system-access'],
    timeout: 120_000,
    extraPrefsFirefox: {
      ...(await offline(t)),
      'extensions.webextensions.uuids': JSON.stringify({ [geckoId]: uuid }),
      ...preferences,
    },
  });
  t.after(() => browser.close());
  await browser.installExtension(extension);
  return browser;
}
