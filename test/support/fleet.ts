import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadMasterConfig } from '@brine/config';
import { subscribeToEvents } from '@brine/events';
import { signalTree } from '@brine/host';
import { type Dict, dict, type Fields } from '@brine/values';
import { dumpYamlForOutputter } from '@brine/yaml';
import { BRINE_BIN, type SaltRelease, saltBin } from './paths.ts';
import { waitFor } from './wait.ts';

export type Flavour = 'brine' | SaltRelease;
type Config = Fields;

export interface Ran {
  status: number | null;
  stdout: string;
  stderr: string;
}

// Reading the certificates costs every Node process 60 ms, and nothing here uses TLS.
const { NODE_EXTRA_CA_CERTS: _, SUDO_USER: __, ...ENVIRONMENT } = process.env;

/** A command or daemon that was started by a test. */
export class Started {
  readonly child: ChildProcess;
  readonly ended: Promise<Ran>;
  stdout = '';
  stderr = '';

  constructor(flavour: Flavour, command: string, args: string[], input = '') {
    const program = join(flavour === 'brine' ? BRINE_BIN : saltBin(flavour), command);
    this.child = spawn(program, args, { env: ENVIRONMENT });
    this.child.stdout?.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.stdin?.on('error', () => {}).end(input);
    this.ended = once(this.child, 'close').then(([status]) => ({ status, stdout: this.stdout, stderr: this.stderr }));
  }

  get isRunning() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** SIGTERM goes to the process alone; SIGKILL to all that it started, as if the host had died. */
  async stop(signal: 'SIGTERM' | 'SIGKILL' = 'SIGTERM') {
    if (this.isRunning && signal === 'SIGKILL') signalTree(this.child.pid as number, signal);
    else if (this.isRunning) this.child.kill(signal);
    return this.ended;
  }

  logged(text: string) {
    return waitFor(`"${text}" in the log`, () => {
      if (!this.isRunning && !this.stderr.includes(text)) throw new Error(`It exited, with:\n${this.stderr}`);
      return this.stderr.includes(text);
    });
  }
}

/** Below the range that the kernel hands to clients, which could otherwise take a port while its master restarts. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 20_000);
    const server = createServer().listen(port, '127.0.0.1');
    const free = await once(server, 'listening').then(
      () => true,
      () => false,
    );
    if (free) return once(server.close(), 'close').then(() => port);
  }
}

function accepts(target: { port: number; host: string } | { path: string }) {
  const socket = connect(target);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** A master and its minions on loopback, in a scratch folder. Each daemon may be Brine or real Salt. */
export class Fleet {
  readonly root = mkdtempSync(join(tmpdir(), 'fleet-'));
  readonly masterDir = join(this.root, 'master');
  readonly events: { tag: string; data: Dict }[] = [];
  readonly minions = new Map<string, Started>();
  master: Started | undefined;
  publishPort = 0;
  retPort = 0;
  private loopback = '127.0.0.1';
  private readonly started: Started[] = [];

  static async create(masterConfig: Config = {}) {
    const fleet = new Fleet();
    [fleet.publishPort, fleet.retPort] = [await freePort(), await freePort()];
    fleet.configureMaster(masterConfig);
    return fleet;
  }

  /** Writes a file below the fleet's folder. The trees are `states/` and `pillar/`. */
  write(path: string, content: string | Uint8Array) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), content);
    return join(this.root, path);
  }

  configureMaster(config: Config) {
    const base = {
      id: 'boss_master',
      root_dir: this.masterDir,
      pki_dir: '/pki',
      cachedir: '/cache',
      sock_dir: '/sock',
      interface: '127.0.0.1',
      publish_port: this.publishPort,
      ret_port: this.retPort,
      file_roots: { base: [join(this.root, 'states')] },
      pillar_roots: { base: [join(this.root, 'pillar')] },
      worker_threads: 3,
    };
    this.loopback = config.interface === '::1' ? '::1' : '127.0.0.1';
    this.writeConfig('master/master', { ...base, ...config });
  }

  /** Gives the minion's config folder. */
  configureMinion(id: string, config: Config = {}) {
    const base = {
      id,
      root_dir: join(this.root, id),
      pki_dir: '/pki',
      cachedir: '/cache',
      sock_dir: '/sock',
      master: '127.0.0.1',
      master_port: this.retPort,
      acceptance_wait_time: 1,
      recon_default: 200,
      recon_max: 500,
    };
    return dirname(this.writeConfig(`${id}/minion`, { ...base, ...config }));
  }

  masterOptions() {
    return loadMasterConfig({ configDir: this.masterDir }).opts;
  }

  /** Resolves when the master answers. From then on, its events are collected in `events`. */
  async startMaster(flavour: Flavour = 'brine', { collectsEvents = true } = {}) {
    const master = this.start(flavour, 'salt-master', ['-c', this.masterDir]);
    this.master = master;
    await waitFor('the master', async () => {
      if (!master.isRunning) throw new Error(`The master exited:\n${(await master.ended).stderr}`);
      const bus = await accepts({ path: join(this.masterDir, 'sock/master_event_pub.ipc') });
      return bus && (await accepts({ port: this.retPort, host: this.loopback }));
    });
    if (!collectsEvents) return master;
    await subscribeToEvents(this.masterOptions(), (tag, data) => this.events.push({ tag, data }));
    return master;
  }

  /** Starts a minion and does not wait for it. Without `config`, an existing one is kept. */
  startMinion(id: string, flavour: Flavour = 'brine', config?: Config) {
    if (config || !existsSync(join(this.root, id, 'minion'))) this.configureMinion(id, config);
    const minion = this.start(flavour, 'salt-minion', ['-c', join(this.root, id)]);
    this.minions.set(id, minion);
    return minion;
  }

  /** Starts a minion, accepts its key and waits until it takes jobs. */
  async join(id: string, flavour: Flavour = 'brine', config?: Config) {
    const since = this.events.length;
    const minion = this.startMinion(id, flavour, config);
    const signIn = await this.event('salt/auth', (data) => data.get('id') === id, since);
    if (signIn.get('act') === 'pend') await this.run('salt-key', ['-y', '-a', id]);
    await this.event(`salt/minion/${id}/start`, undefined, since);
    return minion;
  }

  /** The data of the first such event, from position `since` on. */
  async event(tag: string | RegExp, accept: (data: Dict) => boolean = () => true, since = 0) {
    const matches = (text: string) => (typeof tag === 'string' ? tag === text : tag.test(text));
    const find = () => this.events.slice(since).find((event) => matches(event.tag) && accept(event.data));
    try {
      return (await waitFor(`the event ${tag}`, find)).data;
    } catch (error) {
      throw new Error(`${error}\n${this.started.map(({ stderr }) => stderr).join('\n')}`);
    }
  }

  /** Runs one of the master's commands. */
  run(command: string, args: string[], flavour: Flavour = 'brine', input = '') {
    return this.start(flavour, command, ['-c', this.masterDir, ...args], input).ended;
  }

  /** Runs `salt`, and gives each minion's result. */
  async salt(args: string[], flavour: Flavour = 'brine') {
    return parseOutput(await this.run('salt', ['--out=json', '--static', ...args], flavour));
  }

  async runner(args: string[], flavour: Flavour = 'brine') {
    return parseOutput(await this.run('salt-run', ['--out=json', ...args], flavour));
  }

  saltCall(id: string, args: string[], flavour: Flavour = 'brine') {
    return this.start(flavour, 'salt-call', ['-c', join(this.root, id), ...args]).ended;
  }

  /** Pings until these minions all answer. */
  answering(ids: string[]) {
    const ping = ['-t', '2', '-L', ids.join(','), 'test.ping', '--out=json', '--static'];
    return waitFor(
      `${ids} to answer`,
      async () => {
        const { stdout } = await this.run('salt', ping);
        return stdout.match(/: true/g)?.length === ids.length;
      },
      90,
    );
  }

  start(flavour: Flavour, command: string, args: string[], input = '') {
    const started = new Started(flavour, command, args, input);
    this.started.push(started);
    return started;
  }

  async close() {
    await Promise.all(this.started.map((started) => started.stop('SIGKILL')));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  private writeConfig(path: string, config: Config) {
    return this.write(path, dumpYamlForOutputter(dict({ enable_fqdns_grains: false, ...config })));
  }
}

function parseOutput({ stdout, stderr }: Ran) {
  try {
    return JSON.parse(stdout);
  } catch {
    throw new Error(`The output is not JSON:\n${stdout}\n${stderr}`);
  }
}
