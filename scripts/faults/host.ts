import { type ChildProcess, execFile, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { machine } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { writeFileAtomic } from '@brine/host';
import type { Ran } from '../../test/support/fleet.ts';
import { BRINE_BIN } from '../../test/support/paths.ts';

export const BRIDGE = 'hub';
const FAKETIME = `/usr/lib/${machine()}-linux-gnu/faketime/libfaketimeMT.so.1`;

export async function shell(script: string): Promise<void> {
  await promisify(execFile)('sh', ['-ec', script]);
}

/** A simulated machine: a network namespace on the bridge, a small disk, and a wall clock of its own. */
export class Host {
  readonly name: string;
  readonly address: string;
  readonly configDir: string;
  readonly disk: string;
  /** The words that run a command within its network. */
  readonly launcher: readonly [string, string];
  private readonly megabytes: number;
  private readonly hasClock: boolean;
  private readonly clockFile: string;

  constructor(name: string, address: string, { megabytes = 64, hasClock = true } = {}) {
    this.name = name;
    this.address = address;
    this.configDir = `/run/hosts/${name}`;
    this.disk = join(this.configDir, 'disk');
    this.clockFile = join(this.configDir, 'clock');
    this.launcher = ['nsenter', `--net=/run/netns/${name}`];
    this.megabytes = megabytes;
    this.hasClock = hasClock;
  }

  async create(): Promise<void> {
    if (!existsSync(FAKETIME)) throw new Error(`${FAKETIME} is missing. Run: apt-get install libfaketime`);
    const { name, address, disk } = this;
    mkdirSync(disk, { recursive: true });
    await shell(`
      mount -t tmpfs -o size=${this.megabytes}m,mode=755 tmpfs ${disk}
      ip netns add ${name}
      ip link add name ${name} type veth peer name eth0 netns ${name}
      ip link set dev ${name} master ${BRIDGE} up`);
    await this.shell(`ip link set lo up; ip address add ${address}/24 dev eth0; ip link set eth0 up`);
    this.setClock(0);
  }

  /** Runs within the host's network. */
  shell(script: string): Promise<void> {
    return shell(`${this.launcher.join(' ')} sh -e <<'END'\n${script}\nEND`);
  }

  /** Its processes notice within a second. Their monotonic clock is left alone, as when a real clock is stepped. */
  setClock(offsetSeconds: number): void {
    writeFileAtomic(this.clockFile, `${offsetSeconds < 0 ? '' : '+'}${offsetSeconds}\n`, { durable: false });
  }

  spawn(program: string, args: readonly string[], stdio: StdioOptions): ChildProcess {
    const env = {
      PATH: `${BRINE_BIN}:${process.env.PATH}`,
      HOST_NAME: this.name,
      LD_PRELOAD: this.hasClock ? FAKETIME : undefined,
      FAKETIME_TIMESTAMP_FILE: this.clockFile,
      FAKETIME_CACHE_DURATION: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '1',
      FAKETIME_FORCE_MONOTONIC_FIX: '0',
      NO_FAKE_STAT: '1',
    };
    const [nsenter, namespace] = this.launcher;
    return spawn(nsenter, [namespace, program, ...args], { env, stdio });
  }

  async run(program: string, args: readonly string[]): Promise<Ran> {
    const child = this.spawn(program, args, ['ignore', 'pipe', 'pipe']);
    const [stdout = '', stderr = ''] = await Promise.all([child.stdout, child.stderr].map((out) => text(out as never)));
    if (child.exitCode === null && child.signalCode === null) await once(child, 'exit');
    return { status: child.exitCode, stdout, stderr };
  }

  /** What `spawn` has led to, by command line. The suite's own `nft` and `tc` are not among them. */
  pids(pattern: RegExp): number[] {
    const matches = (pid: string): boolean => {
      const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'latin1');
      try {
        return pattern.test(read('cmdline')) && read('environ').includes(`HOST_NAME=${this.name}\0`);
      } catch {
        return false;
      }
    };
    return readdirSync('/proc').filter(Number).filter(matches).map(Number);
  }
}
