import { readFileSync } from 'node:fs';
import { processTree } from '@brine/host';

export interface Row {
  readonly work: string;
  readonly unit: string;
  readonly brine: readonly number[];
  /** Empty for work that Salt is not given. */
  readonly salt: readonly number[];
}

export async function seconds(work: () => Promise<void>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Times the two in turn, so that a busy moment falls on both. The first round only warms up. */
export async function alternate(
  work: string,
  rounds: number,
  brine: () => Promise<void>,
  salt?: () => Promise<void>,
): Promise<Row> {
  const times = { brine: [] as number[], salt: [] as number[] };
  for (let round = 0; round <= rounds; round++) {
    times.brine.push(await seconds(brine));
    if (salt) times.salt.push(await seconds(salt));
  }
  return { work, unit: 's', brine: times.brine.slice(1), salt: times.salt.slice(1) };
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

function cell(samples: readonly number[], unit: string): string {
  if (samples.length === 0) return '';
  const [middle, least, most] = [median(samples), Math.min(...samples), Math.max(...samples)].map((x) =>
    x.toPrecision(3),
  );
  return samples.length > 1 ? `${middle} ${unit} (${least}–${most})` : `${middle} ${unit}`;
}

export const TABLE_HEAD = '| Work | Brine | Salt 3008 | Ratio |\n| --- | --- | --- | --- |';

export function tableRow({ work, unit, brine, salt }: Row): string {
  const ratio = salt.length > 0 ? `${(median(salt) / median(brine)).toFixed(1)}×` : '';
  return `| ${work} | ${cell(brine, unit)} | ${cell(salt, unit)} | ${ratio} |`;
}
