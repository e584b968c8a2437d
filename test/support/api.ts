import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dumpJson, type Fields } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { type Flavour, Fleet, freePort } from './fleet.ts';
import { ROOT } from './paths.ts';
import { waitFor } from './wait.ts';

export const API_FIXTURES = join(ROOT, 'fixtures/api');

const EVERYTHING = ['.*', '@runner', '@wheel', '@events'];
const RULES = {
  admin: EVERYTHING,
  web: [
    { 'web*': ['test\\..*'] },
    { 'G@role:db': [{ 'grains.get': { args: ['role$'] } }, { 'test.arg_clean': { kwargs: { env: 'dev|test' } } }] },
    '@jobs',
    { '@wheel': ['key.list_all'] },
  ],
};
const CLIENTS = 'local local_async local_batch local_subset runner runner_async wheel wheel_async'.split(' ');

export interface ApiRequest {
  get?: string;
  post?: string;
  options?: string;
  /** The user to log in as. Each has the password `NAME-pw`. */
  as?: string;
  token?: string;
  accept?: string;
  headers?: Record<string, string>;
  json?: unknown;
  yaml?: string;
  form?: string;
  text?: string;
}

export interface ApiCase extends ApiRequest {
  keep?: string[];
  differs?: { why: string };
}

/** A fleet whose master has the users `admin`, `web` and `idle`, and a salt-api. */
export class ApiFleet {
  readonly fleet: Fleet;
  readonly port: number;
  readonly url: string;
  private readonly tokens = new Map<string, string>();

  constructor(fleet: Fleet, port: number) {
    [this.fleet, this.port, this.url] = [fleet, port, `http://127.0.0.1:${port}`];
  }

  static async create(config: Fields = {}, rest: Fields = {}) {
    const api = new ApiFleet(await Fleet.create(), await freePort());
    api.configure(config, rest);
    return api;
  }

  configure(config: Fields = {}, rest: Fields = {}) {
    const { fleet, port } = this;
    const passwords = fleet.write('passwords', ['admin', 'web', 'idle'].map((name) => `${name}:${name}-pw\n`).join(''));
    fleet.configureMaster({
      external_auth: { file: { '^filename': passwords, ...RULES }, sharedsecret: { '*': ['test.ping'] } },
      sharedsecret: 'the-secret',
      token_file: join(fleet.root, 'token'),
      netapi_enable_clients: CLIENTS,
      rest_cherrypy: { host: '127.0.0.1', port, disable_ssl: true, ...rest },
      ...config,
    });
  }

  async startApi(flavour: Flavour = 'brine') {
    const api = this.fleet.start(flavour, 'salt-api', ['-c', this.fleet.masterDir]);
    const answers = async () => {
      if (!api.isRunning) throw new Error(`salt-api exited:\n${(await api.ended).stderr}`);
      return fetch(this.url).catch(() => undefined);
    };
    await waitFor('salt-api', answers, 120);
    return api;
  }

  async tokenOf(username: string) {
    if (!this.tokens.has(username)) {
      const response = await this.send({
        post: '/login',
        json: { username, password: `${username}-pw`, eauth: 'file' },
      });
      this.tokens.set(username, response.headers.get('x-auth-token') ?? '');
    }
    return this.tokens.get(username) as string;
  }

  async send(request: ApiRequest): Promise<Response> {
    const bodies = {
      'application/json': request.json === undefined ? undefined : JSON.stringify(request.json),
      'application/x-yaml': request.yaml,
      'application/x-www-form-urlencoded': request.form,
      'text/plain': request.text,
    };
    const [type, body] = Object.entries(bodies).find(([, text]) => text !== undefined) ?? [];
    const token = request.as ? await this.tokenOf(request.as) : request.token;
    const headers = {
      Accept: request.accept ?? '*/*',
      ...(type && { 'Content-Type': type }),
      ...(token && { 'X-Auth-Token': token }),
      ...request.headers,
    };
    const method = request.get ? 'GET' : request.post ? 'POST' : 'OPTIONS';
    return fetch(this.url + (request.get ?? request.post ?? request.options), {
      method,
      headers,
      body,
      redirect: 'manual',
    });
  }

  /** What a client can tell from the answer, without what changes from run to run. */
  async observe(request: ApiCase) {
    const response = await this.send(request);
    const [type = ''] = (response.headers.get('content-type') ?? '').split(';');
    const text = (await response.text())
      .replace(/\b(?!2099)\d{20}\b/g, '<jid>')
      .replace(/\b[0-9a-f]{40,64}\b/g, '<token>')
      .replace(/(?:[0-9a-f]{2}:){31}[0-9a-f]{2}/g, '<fingerprint>')
      .replace(/\b\d{10}\.\d+\b/g, '0');
    const whole = type === 'application/json' ? JSON.parse(text) : (/<p>(.*?)<\/p>/s.exec(text)?.[1] ?? text);
    const part = (path: string) => path.split('.').reduce((value, key) => value?.[key], whole) ?? null;
    const body = request.keep?.map(part) ?? (typeof whole === 'string' ? whole.replaceAll('&#34;', '"') : whole);
    const methods = response.headers.get('access-control-allow-methods');
    return request.options ? { status: response.status, methods } : { status: response.status, type, body };
  }
}

export function apiCases(): Record<string, ApiCase> {
  return JSON.parse(dumpJson(loadYaml(readFileSync(join(API_FIXTURES, 'cases.yaml'), 'utf8'))));
}

/** The fleet on which the cases run. */
export async function startForCases(master: Flavour, server: Flavour) {
  const api = await ApiFleet.create();
  const { fleet } = api;
  const rest = {
    app: fleet.write('www/index.html', 'An application'),
    static: join(fleet.write('www/static/motd.txt', 'Welcome\n'), '..'),
    collect_stats: true,
  };
  api.configure(
    { nodegroups: { front: 'web*' }, publisher_acl_blacklist: { modules: ['test.fib'] }, timeout: 30 },
    rest,
  );
  try {
    await fleet.startMaster(master);
    const [daemon] = await Promise.all([
      api.startApi(server),
      fleet.join('web1'),
      fleet.join('db1', 'brine', { grains: { role: 'db' } }),
    ]);
    return { api, daemon };
  } catch (error) {
    await fleet.close();
    throw error;
  }
}
