import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { compileTree, execute, Problems } from '@brine/state';
import { Dict, dumpJson, parseJson } from '@brine/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ROOT, saltBin } from '../support/paths.ts';
import { type RandomTree, randomTree } from '../support/requisites/arbitraries.ts';
import { scratchMinion } from '../support/scratch-minion.ts';

// For a longer search: REQUISITES_SEED=2 REQUISITES_COUNT=10000 npx vitest run --project interop requisites
const SEED = Number(process.env.REQUISITES_SEED ?? 1);
const COUNT = Number(process.env.REQUISITES_COUNT ?? 400);

type Fields = Record<string, unknown>;

/** Both are null for a tree that does not compile. */
interface Outcome {
  low: Fields[] | null;
  results: Record<string, Fields> | null;
}

function askSalt(trees: RandomTree[], hashSeed: number): Outcome[] {
  const output = execFileSync(join(saltBin('3008'), 'python'), [join(ROOT, 'test/support/requisites/salt_runs.py')], {
    input: JSON.stringify(trees),
    env: { ...process.env, PYTHONHASHSEED: String(hashSeed), PYTHONWARNINGS: 'ignore' },
    maxBuffer: 2 ** 30,
  });
  return JSON.parse(output.toString());
}

/** Leaves out times, sorts what Salt takes from sets, and looks past two of its faults around the target of a prereq. */
function comparable({ low, results }: Outcome): unknown {
  const targets = low?.filter((chunk) => chunk.__prereq__) ?? [];
  // Salt does not name such a target among the failed requisites.
  const isNamed = (id: string) => !targets.some((chunk) => `${chunk.__sls__}.${chunk.__id__}` === id);
  // It loses the target's reaction to `listen` unless its dry run took place.
  const isKept = ({ __id__ }: Fields) => !targets.some((chunk) => `listener_${chunk.__id__}` === __id__);
  const settle = ({ start_time: _start, duration: _duration, comment, changes, ...rest }: Fields) => ({
    ...rest,
    __run_num__: targets.length > 0 && String(rest.__id__).startsWith('listener_') ? null : rest.__run_num__,
    comment: String(comment).replace(/(?<=requisite failed: ).*/, (ids) =>
      ids.split(', ').filter(isNamed).sort().join(),
    ),
    changes: Object.values(changes as Fields).map((change) => (Array.isArray(change) ? change.toSorted() : change)),
  });
  const entries = Object.entries(results ?? {}).filter(([, result]) => isKept(result));
  return { low, results: entries.map(([tag, result]) => [tag, settle(result)]) };
}

test('random requisite graphs give the low state, run order and results of Salt', () => {
  const minion = scratchMinion();
  const askBrine = (tree: RandomTree): Outcome => {
    const base = minion.context();
    const context = base.derive({ opts: base.opts.copy().set('test', tree.test) });
    const problems = new Problems();
    const high = parseJson(JSON.stringify(tree.high)) as Dict;
    const program = compileTree(context, { high, includes: new Map() }, problems);
    if (problems.any) return { low: null, results: null };
    const low = JSON.parse(dumpJson(program.steps.map((step) => step.low)));
    return { low, results: JSON.parse(dumpJson(execute(context, program, { reloadPillar: () => new Dict() }))) };
  };
  const trees = fc.sample(randomTree, { seed: SEED, numRuns: COUNT });
  const answers = askSalt(trees, 0);
  expect(answers.filter(({ low }) => low).length).toBeGreaterThan(COUNT / 2);

  const agrees = (ours: unknown, theirs: Outcome) => isDeepStrictEqual(ours, comparable(theirs));
  let open = trees
    .map((tree, index) => ({ tree, ours: comparable(askBrine(tree)), salts: answers[index] as Outcome }))
    .filter(({ ours, salts }) => !agrees(ours, salts));
  // Salt links the matches of a reference in the order of a set, so a few trees have more than one right answer.
  for (let hashSeed = 1; hashSeed < 8 && open.length > 0; hashSeed++) {
    const again = askSalt(
      open.map(({ tree }) => tree),
      hashSeed,
    );
    open = open.filter(({ ours }, index) => !agrees(ours, again[index] as Outcome));
  }
  const [smallest] = open.sort((a, b) => JSON.stringify(a.tree).length - JSON.stringify(b.tree).length);
  const note = `${open.length} trees differ, such as ${JSON.stringify(smallest?.tree)}`;
  expect(smallest?.ours, note).toEqual(smallest && comparable(smallest.salts));
});
