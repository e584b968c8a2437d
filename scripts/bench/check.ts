import { deepStrictEqual } from 'node:assert';
import { join } from 'node:path';
import { Fleet, Started } from '../../test/support/fleet.ts';
import { fleetFiles } from './check-tree.ts';
import { cpuSeconds, type Row, seconds } from './measure.ts';

const MINIONS = 1000;
const ROUNDS = 3;
const SAMPLE_MS = 50;
/** Only the minions of one role can show it. */
const FAULT = { 'states/redis/files/part.conf': '\n{{ settings.missing }}\n' };

async function check(fleet: Fleet): Promise<{ wall: number; cpu: number; states: number }> {
  const args = ['-c', fleet.masterDir, 'state.check', `grains=${join(fleet.root, 'grains')}`, '--out=json'];
  let [cpu, stdout] = [0, ''];
  const wall = await seconds(async () => {
    const { child, ended } = new Started('brine', 'salt-run', args);
    // The command does not wait for its worker, whose time is thus known only while it runs.
    const timer = setInterval(() => (cpu = Math.max(cpu, cpuSeconds(child.pid as number))), SAMPLE_MS);
    ({ stdout } = await ended.finally(() => clearInterval(timer)));
  });
  const { minions, states, errors, warnings, unjudged } = JSON.parse(stdout);
  const found = errors.map((error: { line: number; minions: string[] }) => [error.line, error.minions.length]);
  deepStrictEqual([minions, found, warnings, unjudged], [MINIONS, [[2, MINIONS / 5]], [], []]);
  return { wall, cpu, states };
}

/** The whole command, from a folder of grains files. Salt has nothing like it. */
export async function* checkRows(): AsyncGenerator<Row> {
  const fleet = await Fleet.create();
  try {
    for (const [path, text] of Object.entries({ ...fleetFiles(MINIONS), ...FAULT })) fleet.write(path, text);
    const rounds: Awaited<ReturnType<typeof check>>[] = [];
    while (rounds.length < ROUNDS) rounds.push(await check(fleet));
    yield {
      work: `\`state.check\`: 1,000 minions, ${rounds[0]?.states.toLocaleString('en')} states`,
      unit: 's',
      brine: rounds.map(({ wall }) => wall),
      salt: [],
      cpu: { brine: rounds.map(({ cpu }) => cpu), salt: [] },
    };
  } finally {
    await fleet.close();
  }
}
