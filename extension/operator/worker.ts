// How the extension's own pages reach the worker, and through it a host.

import type { Transport } from '../../web/shared/transport.ts';
import { fromBase64 } from '../base64.ts';
import { ask } from '../messages.ts';
import type { OperatorApi } from '../worker/main.ts';

export type AnswerTo<Name extends keyof OperatorApi> = Awaited<ReturnType<OperatorApi[Name]>>;

export function worker<Name extends keyof OperatorApi>(name: Name, params: Parameters<OperatorApi[Name]>[0]) {
  return ask<AnswerTo<Name>>({ name, params });
}

/** Reaches the host with this id as its operator. */
export function transportTo(id: string): Transport {
  return async ({ method, path, body }) => {
    const reply = await worker('operate', { id, method, path, body });
    return { ...reply, body: fromBase64(reply.body) };
  };
}
