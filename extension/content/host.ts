// The host's API as one chat sees it, by way of the worker.

import type { Call, Status } from '../../web/shared/call.ts';
import { decode, HostError, type Reply, request, type Transport } from '../../web/shared/transport.ts';
import { fromBase64 } from '../base64.ts';
import { ask, type ChatApi } from '../messages.ts';

/** A call as the model wrote it. `id` is the model's own name for it. */
export interface WrittenCall {
  id: string;
  tool: string;
  args: Record<string, unknown>;
}

export interface Parsed {
  calls: WrittenCall[];
  problems: { line: number; message: string }[];
}

/** One of the times that a call was run: "Run again" makes the next. */
export interface Attempt {
  number: number;
  call: Call;
}

function succeeded(reply: Reply): Reply {
  if (reply.status !== 200) throw new HostError(reply);
  return reply;
}

export class Host {
  constructor(private readonly conversation: string) {}

  async instructions(): Promise<string> {
    const reply = await this.transport()({ method: 'GET', path: '/v1/instructions' });
    return new TextDecoder().decode(succeeded(reply).body);
  }

  async parse(text: string): Promise<Parsed> {
    return decode(succeeded(await this.transport()({ method: 'POST', path: '/v1/parse', body: text })));
  }

  /** Finds the last attempt at a call, from number `from` on. It only reads, and so can never run one. */
  async lastAttempt(key: string, from: number): Promise<Attempt | undefined> {
    let last: Attempt | undefined;
    for (let number = from; ; number++) {
      const path = `/v1/calls?key=${key}.${number}`;
      const [call] = (await request<{ calls: Call[] }>(this.transport(key), 'GET', path)).calls;
      if (!call) return last;
      last = { number, call };
    }
  }

  /** Safe to repeat: the host runs each attempt at most once. */
  async run(key: string, number: number, { tool, args }: WrittenCall): Promise<Attempt> {
    await this.ask('own', { key });
    const body = { tool, args, key: `${key}.${number}`, wait: 0 };
    return { number, call: await request(this.transport(key), 'POST', '/v1/calls', { body }) };
  }

  call(key: string, id: string): Promise<Call> {
    return request(this.transport(key), 'GET', `/v1/calls/${id}?wait=0`);
  }

  stop(key: string, id: string): Promise<Call> {
    return request(this.transport(key), 'POST', `/v1/calls/${id}/stop`);
  }

  claim(key: string, status: Status): Promise<boolean> {
    return this.ask('claim', { key, status });
  }

  /** Requests about a call carry its key, by which the worker knows a new chat under its new address. */
  transport(key?: string): Transport {
    return async ({ method, path, body }) => {
      const reply = await this.ask('request', { key, method, path, body });
      return { ...reply, body: fromBase64(reply.body) };
    };
  }

  private ask<Name extends keyof ChatApi>(name: Name, params: Parameters<ChatApi[Name]>[0]) {
    return ask<Awaited<ReturnType<ChatApi[Name]>>>({ name, params, conversation: this.conversation });
  }
}
