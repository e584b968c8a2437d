import { Dict, str, type Value } from '@brine/values';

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
  check?(settings: Dict, fail: Fail): void;
}

type Fail = (option: string, problem: string) => never;

const ALL: readonly Use[] = ['returns', 'events', 'cache'];
const WRITE_ONLY: readonly Use[] = ['returns', 'events'];
const SSL_MODES = 'disable allow prefer require verify-ca verify-full';
const SYSLOG_CHOICES = {
  level: 'LOG_EMERG LOG_ALERT LOG_CRIT LOG_ERR LOG_WARNING LOG_NOTICE LOG_INFO LOG_DEBUG',
  facility: `LOG_USER LOG_MAIL LOG_DAEMON LOG_AUTH LOG_AUTHPRIV LOG_SYSLOG LOG_LPR LOG_NEWS LOG_UUCP LOG_CRON LOG_FTP
    LOG_LOCAL0 LOG_LOCAL1 LOG_LOCAL2 LOG_LOCAL3 LOG_LOCAL4 LOG_LOCAL5 LOG_LOCAL6 LOG_LOCAL7`,
  // The last three only say when the socket is opened.
  options: 'LOG_PID LOG_NDELAY LOG_ODELAY LOG_NOWAIT',
};

export const SLACK_HOOKS = 'https://hooks.slack.com/services/';

function choices(table: Readonly<Record<string, string>>): (settings: Dict, fail: Fail) => void {
  return (settings, fail) => {
    for (const [option, text] of Object.entries(table)) {
      const [allowed, given = []] = [text.split(/\s+/), settings.get(option)];
      if ((Array.isArray(given) ? given : [given]).every((item) => allowed.includes(str(item)))) continue;
      fail(option, `must be among ${allowed.join(', ')}`);
    }
  };
}

function checkUrl(settings: Dict, option: string, fail: Fail, base?: string): void {
  const text = str(settings.get(option) ?? '');
  if (!URL.canParse(text, base) || !/^https?:$/.test(new URL(text, base).protocol))
    fail(option, 'is not an http or https URL');
}

function postgresSpec(name: string, passwordOption: string): ReturnerSpec {
  const tls = { sslmode: null, sslcert: null, sslkey: null, sslrootcert: null, sslcrl: null };
  const server = { host: 'localhost', port: 5432, db: 'salt', connect_timeout: 10 };
  return {
    uses: ALL,
    prefix: `returner.${name}`,
    options: { ...server, user: 'salt', [passwordOption]: 'salt', ...tls },
    check: choices({ sslmode: SSL_MODES }),
  };
}

const SPECS = {
  pgjsonb: { ...postgresSpec('pgjsonb', 'pass'), isPruned: true },
  postgres: postgresSpec('postgres', 'passwd'),
  sqlite3: { uses: ALL, options: { database: null, timeout: 5 }, required: ['database'] },
  mysql: {
    uses: ALL,
    options: {
      host: 'salt',
      port: 3306,
      db: 'salt',
      user: 'salt',
      pass: 'salt',
      ssl_ca: null,
      ssl_cert: null,
      ssl_key: null,
    },
    isPruned: true,
  },
  redis: {
    uses: ['returns', 'cache'],
    options: { host: 'localhost', port: 6379, db: 0, password: null, unix_socket_path: null },
    refused: ['cluster_mode'],
  },
  rawfile_json: { uses: WRITE_ONLY, options: { filename: '/var/log/salt/events' } },
  syslog: {
    uses: WRITE_ONLY,
    options: { level: 'LOG_INFO', facility: 'LOG_USER', tag: 'salt-minion', options: [], socket: '/dev/log' },
    check: choices(SYSLOG_CHOICES),
  },
  smtp: {
    uses: WRITE_ONLY,
    options: {
      ...{ host: null, port: 25, tls: false, username: null, password: null, from: null, to: null },
      ...{ subject: 'Email from Salt', fields: null, template: null, renderer: 'jinja' },
    },
    required: ['host', 'from', 'to'],
    refused: ['gpgowner'],
    check: choices({ renderer: 'jinja' }),
  },
  slack_webhook: {
    uses: WRITE_ONLY,
    options: {
      webhook: null,
      success_title: '{id} | Succeeded',
      failure_title: '{id} | Failed',
      author_icon: null,
      show_tasks: false,
    },
    required: ['webhook'],
    check: (settings, fail) => checkUrl(settings, 'webhook', fail, SLACK_HOOKS),
  },
  webhook: {
    uses: WRITE_ONLY,
    options: { url: null, headers: null, batch: false },
    required: ['url'],
    check(settings, fail) {
      checkUrl(settings, 'url', fail);
      if (settings.has('headers') && !(settings.get('headers') instanceof Dict)) fail('headers', 'must be a mapping');
    },
  },
} satisfies Record<string, ReturnerSpec>;

export type ReturnerName = keyof typeof SPECS;
export const RETURNERS: Readonly<Record<ReturnerName, ReturnerSpec>> = SPECS;
