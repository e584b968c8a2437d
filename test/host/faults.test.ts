import { it } from 'vitest';
import { faults } from '../support/faults.ts';

it.concurrent('loses nothing in a short run of the fault suite', async ({ expect }) => {
  const { passed, output } = await faults('--seed 1 --count 30 --minions 2');
  expect(output).toContain('Violations: 0');
  expect(passed).toBe(true);
});

it.concurrent('fails the suite when minions have no journal', async ({ expect }) => {
  const { passed, output } = await faults('--seed 1 --count 3 --minions 1 --only crash-busy-host --no-journal', {
    mustFail: true,
  });
  expect(output).toMatch(/unknown: job-\d+ on m1: it started, and its state is offline/);
  expect(passed).toBe(false);
});
