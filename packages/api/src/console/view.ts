import { askDaemon } from '@brine/events';
import type { Store } from '@brine/store';
import { Dict, type Literal, textsAt, toValue, type Value } from '@brine/values';
import type { FastifyRequest } from 'fastify';
import type { Api } from '../api.ts';
import { HttpError } from '../http/errors.ts';
import { jsonText } from '../http/replies.ts';
import type { Session } from '../sessions.ts';
import type { Digests } from './jobs/digest.ts';
import type { Crowd, Slice } from './shapes.ts';

/** What the console keeps between requests. */
export interface Shared {
  store(): Promise<Store>;
  readonly digests: Digests;
}

/** Gives the data for a page, or does what a page asks for. */
export type View = (asked: Asked) => unknown;

const MAX_NAMED = 200;

/** One request of a user who is logged in. */
export class Asked {
  readonly api: Api;
  readonly shared: Shared;
  readonly request: FastifyRequest;
  readonly session: Session;
  /** The query, or the body of a POST. */
  readonly fields: Dict;

  constructor(api: Api, shared: Shared, request: FastifyRequest, session: Session, fields: Dict) {
    [this.api, this.shared, this.request, this.session, this.fields] = [api, shared, request, session, fields];
  }

  text(name: string): string {
    const value = this.fields.get(name) ?? '';
    if (typeof value !== 'string') throw new HttpError(400, `'${name}' must be text`);
    return value.trim();
  }

  /** A page shows only what its user could get by calling this function, under the rules that the master has given. */
  may(client: 'runner' | 'wheel', name: string, kwargs = new Dict()): boolean {
    return this.isEnabled(client) && this.session.acl.allowsOnMaster(client, { name, args: [], kwargs });
  }

  require(client: 'runner' | 'wheel', name: string): void {
    if (!this.isEnabled(client)) throw new HttpError(403, `This needs '${client}' in netapi_enable_clients.`);
    if (!this.may(client, name)) throw new HttpError(403, `Your rules do not include the ${client} function ${name}.`);
  }

  isEnabled(client: string): boolean {
    return textsAt(this.api.opts, 'netapi_enable_clients').includes(client);
  }

  /** Uses a service of the master's, which starts no worker and stores no job. */
  askMaster(service: string, argument: Literal = null): Promise<Value> {
    return askDaemon(this.api.opts, service, toValue(argument));
  }

  /** The part of a list that `offset` asks for, or the last part if the list has shrunk. */
  slice<Row>(all: readonly Row[], size: number): Slice<Row> {
    const wanted = Math.max(0, Math.floor(Number(this.text('offset')) || 0));
    const offset = wanted < all.length ? wanted : Math.max(0, Math.floor((all.length - 1) / size) * size);
    return { total: all.length, offset, size, rows: all.slice(offset, offset + size) };
  }
}

export function plain<Shape>(value: Value): Shape {
  return JSON.parse(jsonText(value));
}

export function crowdOf(ids: readonly string[]): Crowd {
  return { count: ids.length, ids: ids.slice(0, MAX_NAMED) };
}
