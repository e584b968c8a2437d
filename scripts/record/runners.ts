// Records what real Salt's `salt-run` gives for fixtures/runners. Run: npx tsx scripts/record/runners.ts [CASE...]
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { observe, RUNNER_CASES, RUNNER_FIXTURES, startTiers } from '../../test/support/runner-cases.ts';

const RECORDING = join(RUNNER_FIXTURES, 'recorded.json');

async function record(chosen: string[]): Promise<void> {
  const cases = chosen.length > 0 ? JSON.parse(readFileSync(RECORDING, 'utf8')).cases : {};
  const fleet = await startTiers('3008');
  try {
    const salt = (await fleet.run('salt-run', ['--version'], '3008')).stdout.split(' ')[1];
    for (const [name, words] of Object.entries(RUNNER_CASES)) {
      if (name in cases && !chosen.includes(name)) continue;
      cases[name] = await observe(fleet, words, '3008');
      writeFileSync(RECORDING, `${JSON.stringify({ salt, cases }, null, 1)}\n`);
      console.log(`fixtures/runners: recorded ${name}`);
    }
  } finally {
    await fleet.close();
  }
}

void record(process.argv.slice(2));
