import { it } from 'vitest';
import { faults } from '../support/faults.ts';

const SMALL = '--cluster --seed 1 --swarm 20 --minions 1';

it.concurrent('loses nothing in a cluster whose master and database are killed', async ({ expect }) => {
  const { passed, output } = await faults(`${SMALL} --drills 1 --count 2 --only kill-master,crash-database`);
  expect(output).toMatch(/Drill kill-master, .* 1 real minions: all answered/);
  expect(output).toContain('Violations: 0');
  expect(passed).toBe(true);
});

it.concurrent('fails the suite when the database loses acknowledged returns', async ({ expect }) => {
  const { passed, output } = await faults(`${SMALL} --drills 0 --count 1 --only erase-returns`, { mustFail: true });
  expect(output).toMatch(/Violations: \d+ \(lost/);
  expect(passed).toBe(false);
});
