import * as fs from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { loadMinionConfig } from '@brine/config';
import { Logger } from '@brine/host';
import { openLocalMinion } from '@brine/runtime';
import { dict, type Fields, toJavaScript } from '@brine/values';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { ROOT } from '../../../test/support/paths.ts';
import { MAX_SAVED_PLANS } from '../src/state/saved-plans.ts';

// That plans match their runs is checked for every recorded case, by test/support/cases/plans.ts.

let root: string;
const at = (path: string): string => join(root, path);
const write = (path: string, text: string): void => fs.writeFileSync(at(path), text.replaceAll('$ROOT', root));
const plansFolder = (): string => at('var/cache/salt/minion/plans.v1');

beforeEach(() => {
  root = fs.mkdtempSync(join(tmpdir(), 'plan-'));
  for (const folder of ['states', 'pillar']) fs.mkdirSync(at(folder));
  const roots = 'file_roots: {base: [$ROOT/states]}\npillar_roots: {base: [$ROOT/pillar]}';
  write('minion', `id: m\nuser: ${userInfo().username}\nroot_dir: $ROOT\nfile_client: local\n${roots}\n`);
  write('pillar/top.sls', "base: {'*': [data]}");
  write('pillar/data.sls', 'password: letmein\nport: 80\nblob: plain');
});
afterEach(() => fs.rmSync(root, { recursive: true }));

function call(name: string, kwargs: Fields = {}) {
  const minion = openLocalMinion({ opts: loadMinionConfig({ configDir: root }).opts, log: new Logger(() => {}) });
  const { value, error, retcode } = minion.run(name, [], dict(kwargs));
  // biome-ignore lint/suspicious/noExplicitAny: the tests read it as JSON
  return { value: (error?.message ?? toJavaScript(value)) as any, retcode };
}

function plan(sls: string, kwargs: Fields = {}) {
  write('states/a.sls', sls);
  return call('state.plan', { mods: 'a', ...kwargs }).value;
}

const CONFIG = `conf: {file.managed: [name: $ROOT/conf, contents: "login {{ pillar.password }}\\nport {{ pillar.port }}"]}\n`;
const HIDDEN = 'conf: {file.managed: [name: $ROOT/conf, source: salt://text, show_changes: False]}\n';
const EDIT_LATER = `c: {cmd.run: [name: touch $ROOT/later]}
e: {file.blockreplace: [name: $ROOT/later, source: salt://text, template: jinja, append_if_not_found: True]}`;

describe('state.plan', () => {
  it('shows a new file whole, with secrets masked unless asked', () => {
    const diffOf = (kwargs: Fields): string => plan(CONFIG, kwargs).states[0].diffs[at('conf')];
    expect(diffOf({})).toContain('+login **********\n+port 80\n');
    expect(diffOf({ unmask: true })).toContain('+login letmein\n');
    expect(diffOf({ pillar: { password: 'override' } })).toContain('+login **********\n');
    expect(fs.existsSync(at('conf'))).toBe(false);
  });

  it.each([
    ['show_changes', 'file.managed: [name: $ROOT/f, contents: unseen, show_changes: False]'],
    ['show_changes in a folder', 'file.recurse: [name: $ROOT/f, source: salt://dir, show_changes: False]'],
    ['show_changes of an addition', 'file.append: [name: $ROOT/f, text: unseen, show_changes: False]'],
    ['no_log', 'file.managed: [name: $ROOT/f, contents: unseen, no_log: True]'],
    ['contents_pillar', 'file.managed: [name: $ROOT/f, contents_pillar: blob]'],
    ['file.decode', 'file.decode: [name: $ROOT/f, encoded_data: dW5zZWVu]'],
    ['a command', 'cmd.run: [name: "login {{ pillar.password }}"]'],
    ['an error', 'file.managed: [name: {{ pillar.password }}: }'],
  ])('keeps back what is hidden by or in %s', (_, state) => {
    fs.mkdirSync(at('states/dir'));
    write('states/dir/f', 'unseen');
    const planned = plan(`x: {${state}}`);
    expect(planned.states ?? planned).toHaveLength(1);
    expect(JSON.stringify(planned)).not.toMatch(/unseen|letmein|plain|[\da-f]{32}/);
  });

  it('does not let a state ask for a real run', () => {
    write('states/inner.sls', '$ROOT/made: file.touch');
    expect(plan('x: {salt.state: [tgt: m, sls: inner, test: False]}').states).toHaveLength(1);
    expect(fs.existsSync(at('made'))).toBe(false);
  });

  it('follows requisites as a run would', () => {
    const { states, summary } = plan(`${CONFIG}
watcher: {test.nop: [watch: [conf]]}
listener: {test.nop: [listen: [conf]]}
follower: {cmd.run: [name: touch $ROOT/ran, onchanges: [conf]]}
rescuer: {cmd.run: [name: touch $ROOT/ran, onfail: [conf]]}
routine: {cmd.run: [name: touch $ROOT/ran, parallel: True, check_cmd: [touch $ROOT/ran]]}`);
    expect(states.slice(1)).toMatchObject([
      { id: 'watcher', triggered_by: ['conf'] },
      { id: 'follower', triggered_by: ['conf'], unknown: expect.stringContaining('command') },
      { id: 'routine', every_run: true },
      { id: 'listener', triggered_by: ['conf'], listens: true },
    ]);
    expect(summary).toEqual({ change: 3, unknown: 2, fail: 0, unchanged: 2 });
    expect(fs.existsSync(at('ran'))).toBe(false);
  });

  it('tells a failure from a lack that an earlier state may mend', () => {
    const owned = 'f: {file.managed: [name: $ROOT/f, contents: a, user: not-yet-there]}\n';
    const inFolder = 'f: {file.managed: [name: $ROOT/d/f, contents: a]}\n';
    const command = 'c: {cmd.run: [name: "true"]}\n';
    const last = (sls: string) => plan(sls).states.at(-1);
    expect(last(owned)).toMatchObject({ action: 'fail' });
    expect(call('state.plan', { mods: 'a' }).retcode).toBe(2);
    expect(last(command + owned)).toMatchObject({
      action: 'change',
      unknown: expect.stringContaining("'c' (cmd.run)"),
    });
    expect(last(inFolder)).toMatchObject({ action: 'fail', comment: 'Parent directory not present' });
    expect(plan(`$ROOT/d: file.directory\n${inFolder}`).summary).toMatchObject({ change: 2, unknown: 0, fail: 0 });
    expect(last(`${command}f: {file.managed: [name: $ROOT/f, source: salt://typo]}`)).toMatchObject({ action: 'fail' });
    expect(last(`${CONFIG}e: {file.append: [name: $ROOT/conf, text: more]}`).unknown).toContain("'conf'");
  });
});

describe('state.apply plan=JID', () => {
  it("applies an unchanged plan, with the plan's own arguments, once", () => {
    const jid = plan(CONFIG, { pillar: { port: 81 } }).plan;
    expect(call('state.apply', { plan: jid }).retcode).toBe(0);
    expect(fs.readFileSync(at('conf'), 'utf8')).toBe('login letmein\nport 81\n');
    expect(JSON.stringify(call('state.apply', { plan: jid }).value)).toContain(
      "'conf' (file.managed) is no longer needed",
    );
  });

  it.each([
    ['a masked secret', CONFIG, 'pillar/data.sls', 'password: another\nport: 80'],
    ['hidden content', HIDDEN, 'states/text', 'other'],
    ['the file behind a hidden diff', HIDDEN, 'conf', 'edited'],
    ["a script's text", 'conf: {cmd.script: [source: salt://text]}', 'states/text', 'other'],
    [
      "a command's environment",
      'c: {cmd.run: [name: "true", env: {A: {{ pillar.port }}}]}',
      'pillar/data.sls',
      'port: 1',
    ],
    ['the source of a state that cannot be tried yet', EDIT_LATER, 'states/text', 'other'],
    ['the pillar of its template', EDIT_LATER, 'pillar/data.sls', 'port: 1'],
    [
      'a folder that only a failure would copy',
      'c: {cmd.run: [name: "true"]}\nd: {file.recurse: [name: $ROOT/d, source: salt://dir, onfail: [c]]}',
      'states/dir/new',
      '',
    ],
    ['the tree', CONFIG, 'states/a.sls', `${CONFIG}$ROOT/more: file.touch`],
  ])('refuses after a change to %s', (_, sls, path, text) => {
    write('states/text', 'text');
    fs.mkdirSync(at('states/dir'));
    write('conf', 'old');
    const jid = plan(sls).plan;
    write(path, text);
    const { value, retcode } = call('state.apply', { mods: 'a', plan: jid });
    expect([Object.keys(value), retcode]).toEqual([[`plan_|-${jid}_|-${jid}_|-unchanged`], 1]);
    expect(fs.readFileSync(at('conf'), 'utf8')).toMatch(/^(old|edited)$/);
  });

  it.each(['20200101000000000000', '../minion', '', null])('refuses the plan %j, which it does not have', (jid) => {
    plan(CONFIG);
    expect(call('state.apply', { mods: 'a', plan: jid }).value).toMatch(/has no plan|must be the jid/);
    expect(fs.existsSync(at('conf'))).toBe(false);
  });

  it('holds an orchestration to the plan that it names', () => {
    const jid = plan(CONFIG).plan;
    const applies = (given: string): boolean => {
      write('states/o.sls', `x: {salt.state: [tgt: m, sls: a, {plan: ${given}}]}`);
      call('state.apply', { mods: 'o' });
      return fs.existsSync(at('conf'));
    };
    expect(['20200101000000000000', 'null', jid].map(applies)).toEqual([false, false, true]);
  });

  it('keeps the latest plans, for its own user alone', () => {
    fs.mkdirSync(plansFolder(), { recursive: true });
    const old = Array.from({ length: MAX_SAVED_PLANS }, (_, index) => `202001010000000001${index + 10}`);
    for (const jid of old) fs.writeFileSync(join(plansFolder(), jid), '');
    const jid = plan(CONFIG).plan;
    expect(plan(CONFIG, { save: false }).plan).toBeNull();
    expect(fs.readdirSync(plansFolder())).toEqual([...old.slice(1), jid]);
    expect(fs.statSync(join(plansFolder(), jid)).mode & 0o777).toBe(0o600);
  });

  it('applies a plan in the first format', () => {
    write('states/a.sls', 'x: test.succeed_with_changes');
    fs.cpSync(join(ROOT, 'fixtures/store/plans.v1'), plansFolder(), { recursive: true });
    const { value, retcode } = call('state.apply', { plan: fs.readdirSync(plansFolder())[0] });
    expect([Object.keys(value), retcode]).toEqual([['test_|-x_|-x_|-succeed_with_changes'], 0]);
  });
});
