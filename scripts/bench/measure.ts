import { readFileSync } from 'node:fs';
import { processTree, unlessMissing } from '@brine/host';
import type { Fleet } from '../../test/support/fleet.ts';

export interface Columns {
  readonly brine: readonly number[];
  /** Empty for work that Salt is not given. */
  readonly salt: readonly number[];
}

export interface Row extends Columns {
  readonly work: string;
  readonly unit: string;
  /** Whether more is better. */
  readonly isRate?: boolean;
  /** CPU seconds of each round. */
  readonly cpu?: Columns;
}

export async function seconds(work: () => Promise<void>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

const TICKS_PER_SECOND = 100;

/** utime, stime, cutime and cstime. The last two are of children that have ended. */
function ticksOf(pid: number): number[] {
  const stat = unlessMissing(() => readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? '';
  return stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15)
    .map(Number);
}

export const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

/** CPU time so far of daemons and all their processes, those that have ended included. */
export function cpuSeconds(...roots: number[]): number {
  return sum(roots.flatMap((root) => processTree(root)).flatMap(ticksOf)) / TICKS_PER_SECOND;
}

/** One side of a comparison. Its CPU time is that of the fleet's daemons, and of the commands that `run` waits for. */
export interface Contender {
  readonly fleet: Fleet;
  run(): Promise<void>;
}

export function contender(fleet: Fleet, run: () => Promise<void>): Contender {
  return { fleet, run };
}

function cpuSoFar({ master, minions }: Fleet): number {
  const daemons = [master, ...minions.values()].flatMap((daemon) =>
    daemon?.isRunning ? (daemon.child.pid ?? []) : [],
  );
  return cpuSeconds(...daemons) + sum(ticksOf(process.pid).slice(2)) / TICKS_PER_SECOND;
}

interface Sample {
  readonly wall: number;
  readonly cpu: number;
}

export async function sample({ fleet, run }: Contender): Promise<Sample> {
  const before = cpuSoFar(fleet);
  const wall = await seconds(run);
  return { wall, cpu: cpuSoFar(fleet) - before };
}

/** Times the two in turn, so that a busy moment falls on both. The first round only warms up. */
export async function alternate(work: string, rounds: number, brine: Contender, salt?: Contender): Promise<Row> {
  const samples = { brine: [] as Sample[], salt: [] as Sample[] };
  for (let round = 0; round <= rounds; round++) {
    samples.brine.push(await sample(brine));
    if (salt) samples.salt.push(await sample(salt));
  }
  return timedRow(work, samples.brine.slice(1), samples.salt.slice(1));
}

/** For work that takes Salt too long to alternate. */
export async function repeat(rounds: number, side: Contender): Promise<Sample[]> {
  const samples: Sample[] = [];
  while (samples.length < rounds) samples.push(await sample(side));
  return samples;
}

export function timedRow(work: string, brine: readonly Sample[], salt: readonly Sample[]): Row {
  const column = (part: keyof Sample): Columns => ({
    brine: brine.map((each) => each[part]),
    salt: salt.map((each) => each[part]),
  });
  return { work, unit: 's', ...column('wall'), cpu: column('cpu') };
}

/**
 * Resident memory of a daemon and all its processes. Pages that they share count once; no credit is taken for files
 * that other programs also map.
 */
export function megabytes(root: number): number {
  const field = (pid: number, file: string, name: string): number =>
    Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))?.[1]);
  const pids = processTree(root);
  const own = pids.map((pid) => field(pid, 'smaps_rollup', 'Pss_Anon') + field(pid, 'smaps_rollup', 'Pss_Shmem'));
  const mapped = Math.max(...pids.map((pid) => field(pid, 'status', 'RssFile')));
  return (own.reduce((a, b) => a + b) + mapped) / 1024;
}

export function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
}

function figure(value: number): string {
  return value >= 1000 ? Number(value.toPrecision(3)).toLocaleString('en') : value.toPrecision(3);
}

function cell(samples: readonly number[], unit: string): string {
  if (samples.length === 0) return '';
  const [middle, least, most] = [median(samples), Math.min(...samples), Math.max(...samples)].map(figure);
  return samples.length > 1 ? `${middle} ${unit} (${least}–${most})` : `${middle} ${unit}`;
}

/** Means, since the kernel counts in hundredths of a second. */
function cpuCell(cpu: Columns | undefined): string {
  if (!cpu) return '';
  const [brine, salt] = [sum(cpu.brine) / cpu.brine.length, sum(cpu.salt) / cpu.salt.length];
  return cpu.salt.length > 0 ? `${figure(brine)} and ${figure(salt)}: ${(salt / brine).toFixed(1)}×` : figure(brine);
}

export const TABLE_HEAD = '| Work | Brine | Salt 3008 | Ratio | CPU seconds |\n| --- | --- | --- | --- | --- |';

export function tableRow({ work, unit, brine, salt, isRate, cpu }: Row): string {
  const ratio = salt.length > 0 ? `${((median(salt) / median(brine)) ** (isRate ? -1 : 1)).toFixed(1)}×` : '';
  return `| ${work} | ${cell(brine, unit)} | ${cell(salt, unit)} | ${ratio} | ${cpuCell(cpu)} |`;
}
