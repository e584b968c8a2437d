import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { BUILT_IN, readEntry, type SensorScope, workerSensor } from '@brine/beacons';
import { Logger } from '@brine/host';
import { type Dict, dumpJson, parseJson, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { expect, onTestFinished, vi } from 'vitest';
import { loginRecords } from '../../packages/beacons/src/builtin/logins.ts';
import { ROOT } from './paths.ts';

const FIXTURES = join(ROOT, 'fixtures/beacons');
export const CASES = loadYaml(readFileSync(join(FIXTURES, 'cases.yaml'), 'utf8')) as Dict;
export const RECORDED = parseJson(readFileSync(join(FIXTURES, 'recorded.json'), 'utf8')) as Dict;

/** A built-in beacon in this process, in a scratch folder. `answers` are what Salt functions return to it. */
export function openBeacon(module: string, config: string, more: Partial<SensorScope> = {}) {
  const scratch = mkdtempSync(join(os.tmpdir(), 'beacon-'));
  const entry = readEntry(module, loadYaml(config.replaceAll('$SCRATCH', scratch)));
  const beacon =
    module === 'wtmp' || module === 'btmp' ? loginRecords(module, `${scratch}/records`) : BUILT_IN.get(module);
  if (!beacon) throw new Error(`There is no beacon ${module}`);
  const [answers, logged, calls] = [new Map<Value, Value>(), [] as string[], [] as Value[][]];
  const scope = { log: new Logger(({ message }) => logged.push(message)), ...more };
  const call = (...words: Value[]) => calls.push(words) && answers.get(words[0] ?? null);
  const counts = { workerPolls: 0 };
  const sensor =
    'open' in beacon
      ? beacon.open(entry.settings, scope)
      : workerSensor(beacon, entry.settings, scope, async (memory) => {
          const copy = parseJson(dumpJson(memory)) as Dict;
          counts.workerPolls++;
          return [beacon.poll({ ...scope, call } as never, entry, copy), copy];
        });
  const loadavg = vi.spyOn(os, 'loadavg').mockImplementation(() => JSON.parse(dumpJson(answers.get('loadavg') ?? [])));
  onTestFinished(async () => {
    loadavg.mockRestore();
    await sensor.close?.();
    rmSync(scratch, { recursive: true });
  });
  const sh = (script: string) =>
    execFileSync('sh', ['-ec', script], { cwd: scratch, env: { ...process.env, FIXTURES } });
  /** Runs a script, polls, and gives the events as JSON. */
  const after = async (script: string) => {
    if (script) sh(script);
    return dumpJson(await sensor.poll()).replaceAll(scratch, '$SCRATCH');
  };
  return { answers, logged, calls, counts, sh, after, events: async (script = '') => JSON.parse(await after(script)) };
}

const timeless = (json: string) => json.replace(/"tag": "\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}"/, '"tag": "TIME"');

/** Keys' order and numbers' types count too. */
export async function replayPolls(name: string) {
  const given = (CASES.get('polls') as Dict).get(name) as Dict;
  const { answers, after } = openBeacon(given.get('module') as string, dumpJson(given.get('config') ?? null));
  const polls = [];
  for (const step of given.get('steps') as Dict[]) {
    for (const [key, answer] of (step.get('answers') ?? []) as Dict) answers.set(key, answer);
    polls.push(timeless(await after((step.get('sh') ?? '') as string)));
  }
  expect(polls).toEqual(((RECORDED.get('polls') as Dict).get(name) as Value[]).map((poll) => timeless(dumpJson(poll))));
}
