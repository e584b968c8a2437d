import { type Logger, OptionError, UserError } from '@brine/host';
import { Dict, dictAt, didYouMean, str, textsAt, type Value } from '@brine/values';

export interface Settings {
  readonly host: string;
  readonly port: number;
  readonly backlog: number;
  /** Paths. Undefined with `disable_ssl`. */
  readonly tls: { readonly certificate: string; readonly key: string; readonly chain: string | undefined } | undefined;
  /** Empty, or with a slash at the start only; likewise the other paths of URLs. */
  readonly rootPrefix: string;
  readonly maxBodyBytes: number;
  readonly sessions: boolean;
  readonly console: boolean;
  readonly webhookPath: string;
  readonly openWebhook: boolean;
  readonly openStats: boolean;
  readonly app: string | undefined;
  readonly appPath: string;
  readonly staticFolder: string | undefined;
  readonly staticPath: string;
  readonly favicon: string | undefined;
  readonly corsOrigins: readonly string[];
  readonly authorizedAddresses: readonly string[];
  /** The addresses from which each user, or `*`, may log in. Undefined allows any. */
  readonly addressesByUser: Dict | undefined;
  readonly trustedProxies: readonly string[];
  readonly accessLog: string | undefined;
  readonly errorLog: string | undefined;
}

/** These tune CherryPy. Statistics are always collected. */
const WITHOUT_EFFECT = ['thread_pool', 'expire_responses', 'debug'];

/** Reads the `rest_cherrypy` block. */
export function readSettings(opts: Dict, log: Logger): Settings {
  const given = dictAt(opts, 'rest_cherrypy');
  if (!given?.size) {
    const other = ['rest_tornado', 'rest_wsgi'].find((name) => opts.has(name));
    const advice = other ? `Brine does not support '${other}': rename it` : 'Add one, with at least a port';
    throw new UserError(`The master's config has no 'rest_cherrypy' block. ${advice}.`);
  }
  const block = new Block(given);
  const [certificate, key, chain] = ['ssl_crt', 'ssl_key', 'ssl_chain'].map((name) => block.text(name));
  const port = block.count('port') ?? 0;
  if (port < 1 || port > 65_535) block.fail('port', 'must be a port from 1 to 65535');
  const isPlain = block.flag('disable_ssl', false);
  if (!isPlain && !(certificate && key))
    block.fail('ssl_crt', "and 'ssl_key' are needed, unless 'disable_ssl' is True");
  const [sessions, backlog] = [block.flag('enable_sessions', true), block.count('queue_size')];
  block.flag('collect_stats', true);
  const settings: Settings = {
    host: block.text('host') ?? '0.0.0.0',
    port,
    backlog: block.count('socket_queue_size') ?? backlog ?? 511,
    tls: !isPlain && certificate && key ? { certificate, key, chain } : undefined,
    rootPrefix: block.urlPath('root_prefix', ''),
    maxBodyBytes: block.count('max_request_body_size') ?? 1_048_576,
    sessions,
    console: block.flag('console', true) && sessions,
    webhookPath: block.urlPath('webhook_url', 'hook'),
    openWebhook: block.flag('webhook_disable_auth', false),
    openStats: block.flag('stats_disable_auth', false),
    app: block.text('app'),
    appPath: block.urlPath('app_path', 'app'),
    staticFolder: block.text('static'),
    staticPath: block.urlPath('static_path', 'static'),
    favicon: block.text('favicon'),
    corsOrigins: block.texts('cors_origin'),
    authorizedAddresses: block.texts('authorized_ips'),
    addressesByUser: block.users('api_acl'),
    trustedProxies: block.texts('trusted_proxies'),
    accessLog: block.text('log_access_file'),
    errorLog: block.text('log_error_file'),
  };
  for (const warning of block.leftOver()) log.warning(warning);
  return settings;
}

class Block {
  private readonly given: Dict;
  private readonly known = new Set<string>();

  constructor(given: Dict) {
    this.given = given;
  }

  text(name: string): string | undefined {
    return this.take(name, 'text', (value) => typeof value === 'string') || undefined;
  }

  count(name: string): number | undefined {
    return this.take(name, 'a whole number', (value): value is number => typeof value === 'number' && value >= 0);
  }

  flag(name: string, byDefault: boolean): boolean {
    return this.take(name, 'True or False', (value) => typeof value === 'boolean') ?? byDefault;
  }

  texts(name: string): string[] {
    this.take(name, 'text or a list of texts', (value): value is Value =>
      [value].flat().every((item) => typeof item === 'string'),
    );
    return textsAt(this.given, name);
  }

  urlPath(name: string, byDefault: string): string {
    const steps = (this.text(name) ?? byDefault).split('/').filter(Boolean);
    if (steps.some((step) => !/^[\w.~-]+$/.test(step))) this.fail(name, 'must be a plain path, such as /salt');
    if (steps.length === 0 && byDefault !== '') this.fail(name, 'cannot be /');
    return steps.map((step) => `/${step}`).join('');
  }

  users(name: string): Dict | undefined {
    const acl = this.take(name, 'a dictionary', (value) => value instanceof Dict);
    return acl?.size ? (dictAt(acl, 'users') ?? this.fail(name, "must have a dictionary of 'users'")) : undefined;
  }

  leftOver(): string[] {
    const names = this.given
      .keys()
      .map(str)
      .filter((name) => !this.known.has(name));
    return names.map((name) =>
      WITHOUT_EFFECT.includes(name)
        ? `rest_cherrypy: '${name}' has no effect in Brine`
        : `rest_cherrypy: '${name}' is not an option.${didYouMean(name, this.known)}`,
    );
  }

  fail(name: string, problem: string): never {
    throw new OptionError(['rest_cherrypy', name], `rest_cherrypy: '${name}' ${problem}`);
  }

  private take<T extends Value>(name: string, expected: string, fits: (value: Value) => value is T): T | undefined {
    this.known.add(name);
    const value = this.given.get(name) ?? null;
    return value === null ? undefined : fits(value) ? value : this.fail(name, `must be ${expected}`);
  }
}
