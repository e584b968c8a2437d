// Records what real Salt does. See docs/testing.md.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { type Case, digestOf, findGroups, type Group, loadGroup } from '../test/support/cases/group.ts';
import { HostRunner } from '../test/support/cases/host.ts';
import { readRecording, writeRecording } from '../test/support/cases/recording.ts';
import { runCase } from '../test/support/cases/run.ts';
import { SaltServers, saltMinions } from '../test/support/cases/salt.ts';
import { ROOT, saltBin } from '../test/support/paths.ts';

const RECORDERS = join(ROOT, 'scripts/record');
const roots = new HostRunner();
const servers = new SaltServers(roots.exchange, 'inherit');

async function recordGroup(group: Group, again: boolean): Promise<void> {
  const recorded = readRecording(group);
  const stale = group.cases.filter((each) => again || recorded.get(each.name)?.inputs !== digestOf(group, each));
  const batches = group.sharedRoot && stale.length > 0 ? [group.cases] : stale.map((each) => [each]);
  try {
    for (const cases of batches) {
      const first = cases[0] as Case;
      const { socket, version } = await servers.of(first.salt);
      const results = group.host
        ? roots.run({ group, cases, saltSocket: socket })
        : [await runCase(group, first, saltMinions(socket))];
      for (const [index, each] of cases.entries()) {
        const steps = results[index] ?? [];
        recorded.set(each.name, { name: each.name, salt: version, inputs: digestOf(group, each), steps });
      }
    }
  } finally {
    writeRecording(
      group,
      group.cases.flatMap((each) => recorded.get(each.name) ?? []),
    );
  }
  console.log(`${group.path}: recorded ${batches.flat().length} of ${group.cases.length} cases`);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({ options: { again: { type: 'boolean' } }, allowPositionals: true });
  const everything = positionals.length === 0;
  const scripts = readdirSync(RECORDERS).filter((name) => name !== 'cases.py');
  const paths = everything
    ? [
        ...['cases', 'host', 'extensions'].map((name) => join(ROOT, 'fixtures', name)),
        ...scripts.map((name) => join(RECORDERS, name)),
      ]
    : positionals.map((path) => resolve(path));
  for (const path of paths) {
    if (path.endsWith('.py')) execFileSync(join(saltBin('3008'), 'python'), [path], { cwd: ROOT, stdio: 'inherit' });
    if (path.endsWith('.ts')) execFileSync('npx', ['tsx', path], { cwd: ROOT, stdio: 'inherit' });
    for (const group of findGroups(path)) await recordGroup(loadGroup(group), everything || values.again === true);
  }
}

void main().finally(() => {
  servers.close();
  roots.close();
});
