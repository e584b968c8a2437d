import { hostname } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { errorMessage } from '@brine/host';
import { audit } from './audit.ts';
import { check } from './checker.ts';
import { openDoor } from './door.ts';
import { FAULTS, type Fault } from './faults.ts';
import { History } from './history.ts';
import type { Host } from './host.ts';
import { Load } from './load.ts';
import { Random } from './random.ts';
import { report } from './report.ts';
import { inflictFaults } from './schedule.ts';
import { awaitAnswers, startSingleMaster } from './topology.ts';

// `npm run faults -- [--seed N] [--count N] [--minions N] [--only KIND,...] [--no-journal]`: see docs/reliability.md.

/** For each step of the recovery, once the last fault is healed. */
const RECOVERY_SECONDS = 180;

const OPTIONS = {
  out: { type: 'string', default: '' },
  seed: { type: 'string', default: String(Date.now() % 1_000_000) },
  count: { type: 'string', default: '1000' },
  minions: { type: 'string', default: '3' },
  only: { type: 'string' },
  'no-journal': { type: 'boolean', default: false },
} as const;

function wholeNumber(name: string, text: string, most: number): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > most) throw new Error(`--${name} must be from 1 to ${most}`);
  return Number(text);
}

function faultNamed(name: string): Fault {
  const fault = FAULTS.find(({ kind }) => kind === name);
  if (!fault) throw new Error(`There is no fault ${name}. Choose from: ${FAULTS.map(({ kind }) => kind).join(', ')}`);
  return fault;
}

/** A clock that silently stays put would make a fault of nothing. */
async function proveClock(host: Host): Promise<void> {
  host.setClock(-7200);
  const { stdout } = await host.run('node', ['-p', 'Date.now()']);
  host.setClock(0);
  if (!(Date.now() - Number.parseInt(stdout, 10) > 3_600_000)) throw new Error('libfaketime does not move the clock');
}

async function main(): Promise<boolean> {
  if (hostname() !== 'throwaway') throw new Error('This changes networks and mounts. Start it with: npm run faults');
  const { values } = parseArgs({ options: OPTIONS });
  const [count, minions] = [wholeNumber('count', values.count, 100_000), wholeNumber('minions', values.minions, 200)];
  const faults = values.only?.split(',').map(faultNamed) ?? FAULTS;
  console.log(`Seed: ${values.seed}`);
  const [random, history] = [new Random(values.seed), new History(join(values.out, 'history.jsonl'))];
  const hasJournal = !values['no-journal'];
  const topology = await startSingleMaster({ history, logFolder: values.out, minions, hasJournal });
  for (const { host } of topology.masters) await proveClock(host);
  await awaitAnswers(topology, RECOVERY_SECONDS);

  const doors = await Promise.all(topology.masters.map(openDoor));
  const load = new Load(topology, history);
  void load.run(doors, random.fork('load'));
  await inflictFaults(faults, count, topology, history, random.fork('faults'));
  const healedAt = performance.now();
  const broke = (error: unknown): void => history.add({ type: 'broke', what: errorMessage(error) });
  await load.stop(RECOVERY_SECONDS).catch(broke);
  await awaitAnswers(topology, RECOVERY_SECONDS).catch(broke);
  for (const { link } of doors.slice(0, 1)) await audit(link, history, RECOVERY_SECONDS).catch(broke);

  const entries = history.read();
  const violations = check(entries);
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
