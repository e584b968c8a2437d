import { readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { errorCode, UserError } from '@brine/host';
import { type Dict, dict, numberAt, pack, textAt, unpack, type Value } from '@brine/values';
import { endpoint } from './endpoint.ts';
import { RequestClient } from './request-client.ts';

export const PROTOCOL_VERSION = 3;

const WILDCARD_ADDRESSES = new Map([
  ['0.0.0.0', '127.0.0.1'],
  ['::', '::1'],
]);

/** How a command on the master's own host talks to it. */
export class MasterClient {
  private readonly client: RequestClient;

  constructor(opts: Dict) {
    const host = textAt(opts, 'interface') ?? '0.0.0.0';
    const port = numberAt(opts, 'ret_port') ?? 4506;
    this.client = new RequestClient(endpoint(opts, WILDCARD_ADDRESSES.get(host) ?? host, port));
  }

  async clearRequest(load: Dict, timeoutMs: number): Promise<Value> {
    // `client` spares our master the files that only Salt's own commands read.
    const envelope = dict({ enc: 'clear', load, version: PROTOCOL_VERSION, client: 'brine' });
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

export function readRootKey(opts: Dict): string {
  const path = rootKeyPath(opts);
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') throw new UserError(`The master has not been started: there is no ${path}`);
    throw new UserError(`Cannot read ${path} (${errorCode(error)}). Run this as root, or as the master's user.`);
  }
}
