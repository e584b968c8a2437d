import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { errorCode, UserError } from '@brine/host';
import { type Dict, dict, numberAt, pack, textAt, unpack, type Value } from '@brine/values';
import { endpoint, withoutBrackets } from './endpoint.ts';
import { RequestClient } from './request-client.ts';

export const PROTOCOL_VERSION = 3;

const WILDCARD_ADDRESSES = new Map([
  ['0.0.0.0', '127.0.0.1'],
  ['::', '::1'],
]);

/** For whom salt-api sends a request, and the `relayKeyOf` the root key. */
export interface Relay {
  readonly address: string;
  readonly key: string;
}

/** How a command on the master's own host talks to it. */
export class MasterClient {
  private readonly client: RequestClient;

  constructor(opts: Dict) {
    const host = withoutBrackets(textAt(opts, 'interface') ?? '0.0.0.0');
    const port = numberAt(opts, 'ret_port') ?? 4506;
    this.client = new RequestClient({
      ...endpoint(opts, WILDCARD_ADDRESSES.get(host) ?? host, port),
      isOwnMaster: true,
    });
  }

  async clearRequest(load: Dict, timeoutMs: number, relay?: Relay): Promise<Value> {
    // `client` spares our master the files that only Salt's own commands read.
    const envelope = dict({
      enc: 'clear',
      load,
      version: PROTOCOL_VERSION,
      client: 'brine',
      relay: relay && { ...relay },
    });
    return unpack(await this.client.request(pack(envelope), timeoutMs));
  }

  close(): void {
    this.client.close();
  }
}

/** The name under which jobs are published: `sudo_NAME` under sudo. */
export function currentUser(): string {
  const name = accountName();
  return name === 'root' && process.env.SUDO_USER ? `sudo_${process.env.SUDO_USER}` : name;
}

function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return String(process.geteuid?.());
  }
}

/** The file whose secret lets a local command publish. Reading it is the permission. */
export function rootKeyPath(opts: Dict): string {
  return join(textAt(opts, 'cachedir') ?? '', `.${textAt(opts, 'user') ?? 'root'}_key`);
}

/** Proves that a request is salt-api's, and permits nothing. */
export function relayKeyOf(rootKey: string): string {
  return createHash('sha256').update(`relay ${rootKey}`).digest('hex');
}

export class NoRootKeyError extends UserError {}

/** The root key, or for a user in `publisher_acl` their own. */
export function readRootKey(opts: Dict): string {
  const own = process.geteuid?.() === 0 ? undefined : join(textAt(opts, 'cachedir') ?? '', `.${accountName()}_key`);
  const path = own && existsSync(own) ? own : rootKeyPath(opts);
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') throw new NoRootKeyError(`The master has not been started: there is no ${path}`);
    throw new NoRootKeyError(`Cannot read ${path} (${errorCode(error)}). Run this as root, or as the master's user.`);
  }
}
