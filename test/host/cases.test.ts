import { afterAll } from 'vitest';
import { HostRunner } from '../support/cases/host.ts';
import { replayCases } from '../support/cases/replay.ts';

let roots: HostRunner | undefined;
afterAll(() => roots?.close());

const sharedResults = new Map();

replayCases('fixtures/host', async (group, testCase) => {
  roots ??= new HostRunner();
  if (!group.sharedRoot) return roots.run({ group, cases: [testCase] })[0];
  if (!sharedResults.has(group)) sharedResults.set(group, roots.run({ group, cases: group.cases }));
  return sharedResults.get(group)[group.cases.indexOf(testCase)];
});
