import { type Dict, str, type Value } from '@brine/values';

/** Job results, `event_return`, or a job cache. */
export type Use = 'returns' | 'events' | 'cache';

/** What a daemon knows of a returner. The code that talks to it is in `sinks/`, and loads only in a worker. */
export interface ReturnerSpec {
  readonly uses: readonly Use[];
  /** What its options start with. Default: its name. */
  readonly prefix?: string;
  /** Each option's default, or null. */
  readonly options: Readonly<Record<string, Value>>;
  readonly required?: readonly string[];
  /** Salt's options that Brine lacks. */
  readonly refused?: readonly string[];
  /** Whether old jobs are removed from it, when it is the master's job cache. */
  readonly isPruned?: boolean;
  check?(settings: Dict, fail: (option: string, problem: string) => never): void;
}

const ALL: readonly Use[] = ['returns', 'events', 'cache'];
const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];

function postgresSpec(name: string, passwordOption: string): ReturnerSpec {
  const tls = { sslmode: null, sslcert: null, sslkey: null, sslrootcert: null, sslcrl: null };
  const server = { host: 'localhost', port: 5432, db: 'salt', connect_timeout: 10 };
  return {
    uses: ALL,
    prefix: `returner.${name}`,
    options: { ...server, user: 'salt', [passwordOption]: 'salt', ...tls },
    check(settings, fail) {
      if (!SSL_MODES.includes(str(settings.get('sslmode') ?? 'disable'))) {
        fail('sslmode', `must be one of ${SSL_MODES.join(', ')}`);
      }
    },
  };
}

const SPECS = {
  pgjsonb: { ...postgresSpec('pgjsonb', 'pass'), isPruned: true },
  postgres: postgresSpec('postgres', 'passwd'),
  sqlite3: { uses: ALL, options: { database: null, timeout: 5 }, required: ['database'] },
} satisfies Record<string, ReturnerSpec>;

export type ReturnerName = keyof typeof SPECS;
export const RETURNERS: Readonly<Record<ReturnerName, ReturnerSpec>> = SPECS;
