import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'vitest';
import { ROOT } from '../support/paths.ts';

function faults(args: string) {
  return new Promise<{ passed: boolean; output: string }>((resolve) => {
    execFile(join(ROOT, 'scripts/faults/run'), args.split(' '), (error, stdout, stderr) =>
      resolve({ passed: !error, output: stdout + stderr }),
    );
  });
}

it.concurrent('loses nothing in a short run of the fault suite', async ({ expect }) => {
  const { passed, output } = await faults('--seed 1 --count 30 --minions 2');
  expect(output).toContain('Violations: 0');
  expect(passed).toBe(true);
});

it.concurrent('fails the suite when minions have no journal', async ({ expect }) => {
  const { passed, output } = await faults('--seed 1 --count 3 --minions 1 --only crash-busy-host --no-journal');
  expect(output).toMatch(/unknown: job-\d+ on m1: it started, and its state is offline/);
  expect(passed).toBe(false);
  rmSync(/logs are in (\S+)/.exec(output)?.[1] as string, { recursive: true });
});
