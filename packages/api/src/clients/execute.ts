import type { Credentials, MasterLink } from '@brine/client';
import { type Dict, type Literal, textsAt } from '@brine/values';
import type { FastifyRequest } from 'fastify';
import type { Api } from '../api.ts';
import { HttpError } from '../http/errors.ts';
import type { Session } from '../sessions.ts';
import type { Client } from './client.ts';
import { local, localAsync, localBatch, localSubset } from './local.ts';
import { Lowstate } from './lowstate.ts';
import { inBackground, runner, wheel } from './on-master.ts';

export const CLIENTS: ReadonlyMap<string, Client> = new Map([
  ['local', local],
  ['local_async', localAsync],
  ['local_batch', localBatch],
  ['local_subset', localSubset],
  ['runner', runner],
  ['runner_async', inBackground('runner')],
  ['wheel', wheel],
  ['wheel_async', inBackground('wheel')],
]);

/** Carries out commands in order, once all have been read. Without a session, each brings its own credentials. */
export async function execute(
  api: Api,
  request: FastifyRequest,
  commands: readonly Dict[],
  session?: Session,
): Promise<Literal[]> {
  const steps = commands.map((command) => {
    const low = new Lowstate(command);
    const client = enabledClient(api, low.text('client'));
    const own = takeCredentials(low);
    const credentials = session ? { token: session.token } : own;
    if (!credentials) throw new HttpError(401, 'No authentication credentials given');
    return { credentials, carryOut: client(low, api) };
  });
  const results: Literal[][] = [];
  for (const { credentials, carryOut } of steps) {
    if (!session && api.settings.addressesByUser)
      await api.sessions.checkAddress(request, await nameOf(api, credentials));
    results.push(await carryOut(linkFor(api, request, credentials)));
  }
  return results.flat(1);
}

export function linkFor(
  { master, sessions, events }: Api,
  request: FastifyRequest,
  credentials: Credentials,
): MasterLink {
  return { ...master.link(credentials, sessions.relayFor(request)), subscribe: events.subscribe };
}

function enabledClient({ opts }: Api, name = 'None'): Client {
  const client = CLIENTS.get(name);
  if (!client) throw new HttpError(400, `Invalid client specified: '${name}'`);
  if (textsAt(opts, 'netapi_enable_clients').includes(name)) return client;
  throw new HttpError(
    400,
    `Client disabled: '${name}'. Add to 'netapi_enable_clients' master config option to enable.`,
  );
}

function takeCredentials(low: Lowstate): Credentials | undefined {
  const [token, eauth, username = '', password = ''] = ['token', 'eauth', 'username', 'password'].map((key) =>
    low.text(key),
  );
  return token !== undefined ? { token } : eauth !== undefined ? { eauth, username, password } : undefined;
}

async function nameOf({ master }: Api, credentials: Credentials): Promise<string> {
  return 'token' in credentials
    ? String((await master.describe(credentials.token))?.get('name') ?? '')
    : credentials.username;
}
