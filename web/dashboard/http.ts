import { type Reply, sleep, type Transport } from '../shared/transport.ts';

const longPoll = /(?<=[?&])wait=[1-9]\d*/;
const hiddenPollMs = 3000;

/**
 * Reaches the host that served this page.
 *
 * A browser opens at most six connections to it, for all tabs together, and a long poll holds one. So that forgotten
 * tabs cannot starve the one in use, a hidden tab asks every few seconds instead of waiting at the host.
 */
export function httpTransport(token?: string): Transport {
  const send: Transport = async ({ method, path, body, signal }): Promise<Reply> => {
    const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
    const response = await fetch(path, { method, body, signal, headers, cache: 'no-store' });
    const bytes = new Uint8Array(await response.arrayBuffer());
    return { status: response.status, headers: Object.fromEntries(response.headers), body: bytes };
  };

  return async (request) => {
    if (request.method !== 'GET' || !longPoll.test(request.path)) return send(request);

    const flipped = new AbortController();
    const onFlip = () => flipped.abort();
    const signal = AbortSignal.any(request.signal ? [request.signal, flipped.signal] : [flipped.signal]);
    document.addEventListener('visibilitychange', onFlip);
    try {
      if (!document.hidden) return await send({ ...request, signal });
      await sleep(hiddenPollMs, signal);
    } catch (error) {
      if (!flipped.signal.aborted) throw error;
    } finally {
      document.removeEventListener('visibilitychange', onFlip);
    }
    return send({ ...request, path: request.path.replace(longPoll, 'wait=0') });
  };
}
