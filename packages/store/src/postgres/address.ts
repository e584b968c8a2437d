import { UserError } from '@brine/host';
import { type Dict, textAt } from '@brine/values';

export interface Server {
  /** A name, an address, or the folder of a Unix socket. */
  readonly host: string;
  readonly port: number;
}

/** What `store_url` says. */
export interface StoreAddress {
  /** Tried in order, until one takes writes. */
  readonly servers: readonly Server[];
  readonly user: string | undefined;
  readonly password: string | undefined;
  readonly database: string;
  readonly parameters: ReadonlyMap<string, string>;
  /** The URL without its password. */
  readonly shown: string;
}

const HIDDEN = '***';
const SSL_MODES = ['disable', 'prefer', 'require', 'verify-ca', 'verify-full'];
const PARAMETERS = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslcrl', 'target_session_attrs'];
/** As libpq's. `URL` cannot read a list of hosts. */
const URL_PARTS = /^postgres(?:ql)?:\/\/(?:([^:@/?#]*)(?::([^@/?#]*))?@)?([^@/?#]+)\/([^@/?#]+)(?:\?([^#]*))?$/;
const SERVER_PARTS = /^(?:\[([\da-fA-F:.]+)\]|([^:[\]\s]+))(?::(\d{1,5}))?$/;

/** By the URL as shown. Options reach templates, workers and pillar, so the password is kept out of them. */
const passwords = new Map<string, string>();

export function isCluster(opts: Dict): boolean {
  return Boolean(textAt(opts, 'store_url'));
}

/** Gives the URL without its password, which `parseStoreUrl` puts back in this process alone. */
export function hideStorePassword(url: string): string {
  const { password, shown } = parseStoreUrl(url);
  if (password !== undefined) passwords.set(shown, password);
  return shown;
}

/** Its errors continue "The option 'store_url'", and quote nothing that may be part of a password. */
export function parseStoreUrl(url: string): StoreAddress {
  const [, user, password, hosts, database, query] = URL_PARTS.exec(url) ?? [];
  if (hosts === undefined || database === undefined) {
    throw new UserError('must be postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? # % in them as %XX');
  }
  const account = user === undefined ? '' : `${user}${password ? `:${HIDDEN}` : ''}@`;
  const shown = `postgresql://${account}${hosts}/${database}${query ? `?${query}` : ''}`;
  return {
    servers: hosts.split(',').map(parseServer),
    user: user ? decode(user) : undefined,
    password: password === HIDDEN ? passwords.get(shown) : password ? decode(password) : undefined,
    database: decode(database),
    parameters: parseParameters(query ?? ''),
    shown,
  };
}

/** The id names a schema, and PostgreSQL cuts a name at 63 bytes. */
export function isClusterId(id: string): boolean {
  return /^[\w.-]{1,56}$/.test(id);
}

function parseServer(text: string): Server {
  const [, address, name, digits = '5432'] = SERVER_PARTS.exec(text) ?? [];
  const [host, port] = [address ?? decode(name ?? ''), Number(digits)];
  if (!host || port < 1 || port > 65535) throw new UserError('must give each host as HOST or HOST:PORT');
  return { host, port };
}

function parseParameters(query: string): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const pair of query.split('&').filter(Boolean)) {
    const [name = '', ...value] = pair.split('=');
    if (!PARAMETERS.includes(name)) throw new UserError(`can have only these parameters: ${PARAMETERS.join(', ')}`);
    parameters.set(name, decode(value.join('=')));
  }
  if (!SSL_MODES.includes(parameters.get('sslmode') ?? 'require')) {
    throw new UserError(`must have one of these as its sslmode: ${SSL_MODES.join(', ')}`);
  }
  if (!['read-write', 'primary'].includes(parameters.get('target_session_attrs') ?? 'primary')) {
    throw new UserError('must have read-write or primary as its target_session_attrs');
  }
  return parameters;
}

function decode(text: string): string {
  if (!text.includes('%00') && !text.includes('\0')) {
    try {
      return decodeURIComponent(text);
    } catch {
      // Reported below.
    }
  }
  throw new UserError('has a % that starts no character. Write % itself as %25');
}
