import { deepStrictEqual } from 'node:assert';
import { join } from 'node:path';
import { Fleet } from '../../test/support/fleet.ts';
import { fleetFiles } from './check-tree.ts';
import { alternate, contender, type Row } from './measure.ts';

const MINIONS = 1000;
/** Only the minions of one role can show it. */
const FAULT = { 'states/redis/files/part.conf': '\n{{ settings.missing }}\n' };

/** The whole command, from a folder of grains files. Salt has nothing like it. */
export async function* checkRows(): AsyncGenerator<Row> {
  const fleet = await Fleet.create();
  try {
    for (const [path, text] of Object.entries({ ...fleetFiles(MINIONS), ...FAULT })) fleet.write(path, text);
    let states = 0;
    const check = async (): Promise<void> => {
      const { stdout } = await fleet.run('salt-run', [
        'state.check',
        `grains=${join(fleet.root, 'grains')}`,
        '--out=json',
      ]);
      const report = JSON.parse(stdout);
      const errors = report.errors.map(({ line, minions }: { line: number; minions: string[] }) => [
        line,
        minions.length,
      ]);
      deepStrictEqual(
        [report.minions, errors, report.warnings, report.unjudged],
        [MINIONS, [[2, MINIONS / 5]], [], []],
      );
      states = report.states;
    };
    const row = await alternate('', 3, contender(fleet, check));
    yield { ...row, work: `\`state.check\`: 1,000 minions, ${states.toLocaleString('en')} states` };
  } finally {
    await fleet.close();
  }
}
