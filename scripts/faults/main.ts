import { hostname } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { check } from './checker.ts';
import { checkCluster } from './cluster/checker.ts';
import { CLUSTER_FAULTS, SABOTAGE } from './cluster/faults.ts';
import { runCluster } from './cluster/run.ts';
import { FAULTS, type Fault } from './faults.ts';
import { History } from './history.ts';
import type { Plan } from './plan.ts';
import { Random } from './random.ts';
import { report } from './report.ts';
import { runSingleMaster } from './single.ts';

// `npm run faults -- [--cluster] [--seed N] [--count N] [--minions N] [--only KIND,...]`: see docs/reliability.md.

const CLUSTER_OPTIONS = {
  swarm: { type: 'string' },
  drills: { type: 'string' },
  'no-failover': { type: 'boolean' },
} as const;

const OPTIONS = {
  out: { type: 'string', default: '' },
  seed: { type: 'string', default: String(Date.now() % 1_000_000) },
  count: { type: 'string' },
  minions: { type: 'string', default: '3' },
  only: { type: 'string' },
  'no-journal': { type: 'boolean', default: false },
  cluster: { type: 'boolean', default: false },
  ...CLUSTER_OPTIONS,
} as const;

function wholeNumber(name: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Error(`--${name} must be from ${least} to ${most}`);
}

function faultNamed(faults: readonly Fault[], name: string): Fault {
  const fault = faults.find(({ kind }) => kind === name);
  if (!fault) throw new Error(`There is no fault ${name}. Choose from: ${faults.map(({ kind }) => kind).join(', ')}`);
  return fault;
}

async function main(): Promise<boolean> {
  if (hostname() !== 'throwaway') throw new Error('This changes networks and mounts. Start it with: npm run faults');
  const { values } = parseArgs({ options: OPTIONS });
  const { cluster } = values;
  const misplaced = !cluster && Object.keys(CLUSTER_OPTIONS).find((name) => name in values);
  if (misplaced) throw new Error(`--${misplaced} needs --cluster`);
  const known = cluster ? CLUSTER_FAULTS : FAULTS;
  const plan: Plan = {
    history: new History(join(values.out, 'history.jsonl')),
    logFolder: values.out,
    random: new Random(values.seed),
    count: wholeNumber('count', values.count ?? (cluster ? '40' : '1000'), cluster ? 0 : 1, 100_000),
    minions: wholeNumber('minions', values.minions, 1, 200),
    faults: values.only?.split(',').map((name) => faultNamed(cluster ? [...known, SABOTAGE] : known, name)) ?? known,
    hasJournal: !values['no-journal'],
  };
  const ofCluster = {
    swarm: wholeNumber('swarm', values.swarm ?? '1000', 1, 10_000),
    drills: wholeNumber('drills', values.drills ?? '6', 0, 1000),
    hasFailover: !values['no-failover'],
  };
  console.log(`Seed: ${values.seed}`);
  const { healedAt } = await (cluster ? runCluster({ ...plan, ...ofCluster }) : runSingleMaster(plan));

  const entries = plan.history.read();
  const violations = [...check(entries), ...(cluster ? checkCluster(entries) : [])];
  const [untilHealed, after] = [healedAt, performance.now() - healedAt].map((ms) => Math.round(ms / 1000));
  console.log(`Time: ${untilHealed} s, and ${after} s to settle and audit\n${report(entries, violations)}`);
  return violations.length === 0;
}

// The daemons end with the throwaway root.
main().then(
  (passed) => process.exit(passed ? 0 : 1),
  (error: Error) => {
    console.error(error.message);
    process.exit(1);
  },
);
