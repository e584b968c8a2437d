// Processes as /proc shows them, under the names that psutil gives their properties.
import { readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { labelledLines } from '@brine/grains';
import { errorCode, findUser, listDirIfExists, runProgram } from '@brine/host';
import { Float, int, type Literal } from '@brine/values';

/** The kernel reports times to programs in these units on every architecture that Node runs on. */
export const TICKS_PER_SECOND = 100;

const STATUSES: Readonly<Record<string, string>> = {
  R: 'running',
  S: 'sleeping',
  D: 'disk-sleep',
  T: 'stopped',
  t: 'tracing-stop',
  Z: 'zombie',
  X: 'dead',
  I: 'idle',
  P: 'parked',
};

/** The kernel cuts a process's name off at this length. */
const NAME_LIMIT = 15;

/** Gives undefined when a process has ended meanwhile, or is not ours to inspect. */
export function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

export function listPids(): number[] {
  return listDirIfExists('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .sort((a, b) => a - b);
}

export function listProcesses(): Process[] {
  return listPids().flatMap((pid) => Process.find(pid) ?? []);
}

export function bootTime(): number {
  return Number(/^btime (\d+)/m.exec(readFileSync('/proc/stat', 'latin1'))?.[1]);
}

let pageSize: number | undefined;

export class Process {
  readonly pid: number;
  private readonly shortName: string;
  /** The fields of its `stat` file that follow the name. */
  private readonly fields: readonly string[];

  private constructor(pid: number, stat: string) {
    this.pid = pid;
    this.shortName = stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')'));
    this.fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  }

  static find(pid: number): Process | undefined {
    return unlessGone(() => new Process(pid, readFileSync(`/proc/${pid}/stat`, 'utf8')));
  }

  get name(): string {
    const longer = this.shortName.length >= NAME_LIMIT ? basename(this.cmdline[0] ?? '') : '';
    return longer.startsWith(this.shortName) ? longer : this.shortName;
  }

  get cmdline(): string[] {
    const words = this.read('cmdline').replace(/\0$/, '').split('\0');
    // A program that rewrites its title leaves one string.
    return words.length === 1 ? words.flatMap((title) => (title ? title.split(' ') : [])) : words;
  }

  get status(): string {
    return STATUSES[this.fields[0] ?? ''] ?? '?';
  }

  get ppid(): number {
    return this.field(4);
  }

  get nice(): number {
    return this.field(19);
  }

  get threadCount(): number {
    return this.field(20);
  }

  get username(): string {
    const [uid = -1] = this.ids('Uid');
    return findUser(uid)?.name ?? String(uid);
  }

  get createTime(): Float {
    return new Float(this.field(22) / TICKS_PER_SECOND + bootTime());
  }

  get busyTicks(): number {
    return this.field(14) + this.field(15);
  }

  get cpuTimes(): Record<string, Float> {
    const at = (position: number): Float => new Float(this.field(position) / TICKS_PER_SECOND);
    return { user: at(14), system: at(15), children_user: at(16), children_system: at(17), iowait: at(42) };
  }

  get memory(): Record<string, Literal | undefined> {
    pageSize ??= Number(runProgram('getconf', ['PAGESIZE']).stdout);
    const toBytes = (pages: string): Literal => int(BigInt(pages) * BigInt(pageSize ?? 0));
    const [vms, rss, shared, text, lib, data, dirty] = this.read('statm').split(' ').map(toBytes);
    return { rss, vms, shared, text, lib, data, dirty };
  }

  /** The real, effective and saved ids. */
  ids(label: 'Uid' | 'Gid'): number[] {
    return (new Map(labelledLines(this.read('status'))).get(label) ?? '').split(/\s+/, 3).map(Number);
  }

  link(name: 'exe' | 'cwd'): string | null {
    return unlessGone(() => readlinkSync(`/proc/${this.pid}/${name}`)) ?? null;
  }

  read(file: string): string {
    return unlessGone(() => readFileSync(`/proc/${this.pid}/${file}`, 'utf8')) ?? '';
  }

  /** By its position in proc(5). */
  private field(position: number): number {
    return Number(this.fields[position - 3]);
  }
}
