import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type AnyState, type Context, defineState, param, Registry, succeeded } from '@brine/plugin';
import { Dict, dict, listAt, str, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { expect, test } from 'vitest';
import { scratchMinion } from '../../../test/support/scratch-minion.ts';
import { compileTree, execute, Problems, selectByTop, withMasterOptions } from '../src/index.ts';

/** One key of each result, by ID, in the order of the run. */
function column(results: Value, key: string): Record<string, unknown> {
  const all = [...(results as Dict)].map(([tag, result]) => [str(tag).split('_|-')[1], (result as Dict).get(key)]);
  return Object.fromEntries(all);
}

function apply(sls: string, config: object = {}): Value {
  return scratchMinion({ 'a.sls': sls }, config).run('state.apply', ['a']).value;
}

/** Runs high data in a context that the test may have altered. */
function run(context: Context, high: string | Dict): Dict {
  const problems = new Problems();
  const tree = { high: typeof high === 'string' ? (loadYaml(high) as Dict) : high, includes: new Map() };
  const program = compileTree(context, tree, problems);
  expect(problems.messages).toEqual([]);
  return execute(context, program, { reloadPillar: () => new Dict() });
}

function contextWith(states: AnyState[], config: object = {}): Context {
  const base = scratchMinion({}, config).context();
  return { ...base, states: new Registry(states) };
}

test('a chain of 20,000 states, written backwards, compiles and runs in order', () => {
  const high = new Dict();
  for (let index = 20_000; index > 0; index--) {
    const require = index > 1 ? [`s${index - 1}`] : [];
    high.set(`s${index}`, dict({ test: ['nop', { require }] }));
  }
  const order = Object.keys(column(run(scratchMinion().context(), high), 'result'));
  expect(order).toEqual(high.keys().reverse());
});

test('an argument that a state does not take fails that state, and the run goes on', () => {
  const results = apply('x: {test.configurable_test_state: [commnet: hi]}\ny: test.nop');
  expect(column(results, 'comment')).toEqual({
    x: "'commnet' is an invalid keyword argument for 'test.configurable_test_state'. Did you mean 'comment'?",
    y: 'Success!',
  });
});

test.each(['provider', 'beacon'])('%s is refused by name', (argument) => {
  expect(column(apply(`x: {test.nop: [${argument}: yes]}`), 'comment').x).toContain(`'${argument}' argument is`);
});

test('_in requisites and listen take wildcards, and listen takes an SLS', () => {
  const lines = [
    'web1: test.nop',
    'web2: test.nop',
    'x: {test.fail_with_changes: [require_in: [test: web*]]}',
    'y: {test.nop: [listen: [sls: a]]}',
  ];
  expect(column(apply(lines.join('\n')), 'result')).toEqual({
    x: false,
    web1: false,
    web2: false,
    y: true,
    listener_y: true,
  });
});

test('a plan is never applied in a dry run or for a prereq, whatever its runas', () => {
  const calls: string[] = [];
  const planner = defineState({
    name: 'demo.planned',
    doc: '',
    params: { name: param.text() },
    plan: ({ opts }, { name }) => ({
      comment: 'would',
      apply() {
        calls.push(`${name} as ${opts.get('__runas__')}`);
        return succeeded('did');
      },
    }),
  });
  const high = 'a: {demo: [planned, prereq: [b]]}\nb: {demo: [planned, runas: www]}';
  run(contextWith([planner], { test: true }), high);
  expect(calls).toEqual([]);
  run(contextWith([planner]), high);
  expect(calls).toEqual(['a as undefined', 'b as www']);
});

test('aggregation takes over only states that are free to run', () => {
  const installer = defineState({
    name: 'demo.installed',
    doc: '',
    params: { name: param.text(), also: param.texts([]) },
    plan: (_context, { name, also }) => succeeded([name, ...also].join(' ')),
    aggregate(low, pending) {
      low.set(
        'also',
        pending.map((chunk) => chunk.get('name') ?? null),
      );
      return [...pending];
    },
  });
  const lines = [
    'a: {demo: [installed]}',
    'b: {demo: [installed]}',
    'c: {demo: [installed, aggregate: false]}',
    'd: {demo: [installed, require: [c]]}',
    'e: {demo: [installed, creates: /nowhere]}',
    'f: {demo: [installed, require: [c]]}',
  ];
  const results = run(contextWith([installer], { state_aggregate: ['demo'] }), lines.join('\n'));
  expect(column(results, 'comment')).toEqual({ a: 'a b', b: 'b', c: 'c', d: 'd f', e: 'e', f: 'f' });
});

test('results are announced under the tags of Salt', () => {
  const base = scratchMinion({}, { state_events: true }).context();
  const events: unknown[] = [];
  const fireMaster = (tag: string, data: Dict) => events.push([tag.replace(base.job.jid, 'JID'), data.keys()]) > 0;
  const context = { ...base, master: { request: () => null }, minion: { ...base.minion, fireMaster } };
  run(context, 'a: {test: [nop]}\nb: {test: [nop, fire_event: true]}\nc: {test: [nop, fire_event: my/tag]}');
  expect(events).toEqual([
    ['salt/job/JID/prog/minion/0', ['ret', 'len']],
    ['salt/state_result/JID/minion/b', ['ret']],
    ['salt/state_result/JID/minion/my/tag', ['ret']],
  ]);
});

test('a master that cannot be reached in mid-run costs a warning, not the results', () => {
  const base = scratchMinion().context();
  const fireMaster = (): never => {
    throw new Error('no route');
  };
  const context = { ...base, master: { request: () => null }, minion: { ...base.minion, fireMaster } };
  const results = run(context, 'a: {test: [nop, fire_event: true]}\nb: {test: [nop]}');
  expect(column(results, 'warnings')).toEqual({ a: ['Sending the event failed: no route'], b: undefined });
  expect(column(results, 'result')).toEqual({ a: true, b: true });
});

test("a master decides its minions' state options, and adds its master_tops", () => {
  const base = scratchMinion({ 'top.sls': "base: {'*': [a, b]}" }, { failhard: true, state_events: true }).context();
  const replies = {
    _master_opts: dict({ failhard: false, state_events: false, state_aggregate: true, cachedir: '/elsewhere' }),
    _master_tops: dict({ base: ['b', 'c'] }),
  };
  const context = { ...base, master: { request: (command: string) => replies[command as keyof typeof replies] } };
  const opts = withMasterOptions(context);
  expect(['failhard', 'state_events', 'state_aggregate'].map((key) => opts.get(key))).toEqual([false, true, true]);
  expect(opts.get('cachedir')).toBe(base.opts.get('cachedir'));
  expect(
    selectByTop(context, new Problems())
      .get('base')
      ?.map(({ pattern }) => pattern),
  ).toEqual(['a', 'b', 'c']);
});

/** A command that ends well only if the other one is running too. */
const meet = (own: string, other: string): string =>
  `name: "touch ${own}; until test -e ${other}; do sleep 0.02; done", cwd: $FOLDER, timeout: 30`;

test('parallel states work at the same time, and one that waits lets later states pass', () => {
  const lines = [
    `a: {cmd.run: [${meet('a', 'c')}, parallel: true]}`,
    'b: {test.nop: [watch: [a], parallel: true]}',
    `c: {cmd.run: [${meet('c', 'a')}]}`,
  ];
  const results = apply(lines.join('\n'));
  expect(Object.entries(column(results, 'result'))).toEqual(['a', 'c', 'b'].map((id) => [id, true]));
  expect(listAt(column(results, 'changes').b as Dict, 'Requisites with changes')).toEqual(['cmd: a']);
});

test('state_max_parallel bounds the processes', () => {
  const command = 'name: "echo in >> log; sleep 0.2; echo out >> log", cwd: $FOLDER, parallel: true';
  const minion = scratchMinion(
    { 'a.sls': `a: {cmd.run: [${command}]}\nb: {cmd.run: [${command}]}` },
    { state_max_parallel: 1 },
  );
  minion.run('state.apply', ['a']);
  expect(readFileSync(join(minion.folder, 'log'), 'utf8')).toBe('in\nout\nin\nout\n');
});

test('a parallel state whose process dies fails alone', () => {
  const results = apply('a: {cmd.run: [name: kill -9 $PPID, parallel: true]}\nb: test.nop');
  expect(column(results, 'result')).toEqual({ a: false, b: true });
});
