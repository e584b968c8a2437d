import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, it } from 'vitest';
import { ROOT } from '../support/paths.ts';

const scratch = mkdtempSync(join(tmpdir(), 'faults-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function faults(args: string) {
  const options = { env: { ...process.env, TMPDIR: scratch } };
  return new Promise<{ passed: boolean; output: string }>((resolve) => {
    execFile(join(ROOT, 'scripts/faults/run'), args.split(' '), options, (error, stdout, stderr) =>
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
});
