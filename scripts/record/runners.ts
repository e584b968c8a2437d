// Records what real Salt's `salt-run` gives for fixtures/runners. Run: npx tsx scripts/record/runners.ts
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { observe, RUNNER_CASES, RUNNER_FIXTURES, startTiers } from '../../test/support/runner-cases.ts';

async function record(): Promise<void> {
  const fleet = await startTiers('3008');
  try {
    const salt = (await fleet.run('salt-run', ['--version'], '3008')).stdout.split(' ')[1];
    const cases: Record<string, unknown> = {};
    for (const [name, words] of Object.entries(RUNNER_CASES)) cases[name] = await observe(fleet, words, '3008');
    writeFileSync(join(RUNNER_FIXTURES, 'recorded.json'), `${JSON.stringify({ salt, cases }, null, 1)}\n`);
  } finally {
    await fleet.close();
  }
}

void record();
