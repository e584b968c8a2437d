import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadMinionConfig } from '@brine/config';
import { receiveFile } from '@brine/fileserver';
import { Logger } from '@brine/host';
import { openLocalMinion } from '@brine/runtime';
import { type Dict, dict, type Fields, textsAt } from '@brine/values';
import { describe, expect, onTestFinished, test } from 'vitest';
import { push, pushDir } from '../src/cp/push.ts';

// What Salt cannot record: logs, what Brine refuses, and uploads to a master.

function minionWith(files: Record<string, string>, options: Fields = {}) {
  const top = mkdtempSync(join(tmpdir(), 'brine-pillar-'));
  onTestFinished(() => rmSync(top, { recursive: true }));
  for (const [name, text] of Object.entries({ 'top.sls': "base:\n  '*':\n    - main\n", ...files })) {
    mkdirSync(dirname(join(top, 'pillar', name)), { recursive: true });
    writeFileSync(join(top, 'pillar', name), text);
  }
  const overrides = dict({ id: 'web1', root_dir: top, pillar_roots: { base: [join(top, 'pillar')] } });
  const opts = loadMinionConfig({ configDir: top, overrides }).opts.update(dict(options));
  const logged: string[] = [];
  const context = openLocalMinion({ opts, log: new Logger(({ message }) => logged.push(message)) }).context();
  return { top, context, errors: () => textsAt(context.pillar, '_errors'), log: () => logged.join('\n') };
}

describe('pillar faults', () => {
  const SECRET = 'hunter2';

  test.each([
    `a: 1\npassword: [${SECRET}\n`,
    `a: 1\npassword: *${SECRET}\n`,
    `a: 1\npassword: !${SECRET} x\n`,
    `a: 1\npassword: !!int ${SECRET}\n`,
    `${SECRET}: 1\n${SECRET}: 2\n`,
    `password: ${SECRET}\nuser: {{ nothing }}\n`,
    `a: 1\npassword: {{ {}['${SECRET}'].x }}\n`,
    `a: 1\npassword: x{{${SECRET}}}\n`,
    `a: 1\npassword: {{ raise('weak: ' ~ '${SECRET}') }}\n`,
    `a: 1\npassword: {{ salt['pillar.keys']('${SECRET}') }}\n`,
  ])('the log gives the place, and neither it nor the minion gets the secret: %j', (text) => {
    const { errors, log } = minionWith({ 'main.sls': text });
    expect(errors()).toEqual(["Rendering SLS 'main' failed. Please see master log for details."]);
    expect(log()).toMatch(/main\.sls:[23]:\d+/);
    expect(log()).not.toContain(SECRET);
  });

  test('without pillar_safe_render_error the minion gets the details, and the log still does not', () => {
    const text = `password: ${SECRET}\nuser: {{ nothing }}\n`;
    const { errors, log } = minionWith({ 'main.sls': text }, { pillar_safe_render_error: false });
    expect(errors()).toEqual([expect.stringMatching(/render error:\nmain\.sls:2:\d+: .*nothing.*hunter2/s)]);
    expect(log()).toMatch(/main\.sls:2:\d+: .*\.\.\. is undefined/);
    expect(log()).not.toContain(SECRET);
  });

  test('the log says where a missing SLS is named', () => {
    const { errors, log } = minionWith({ 'main.sls': 'include:\n  - other\n  - missing\n', 'other.sls': 'a: 1' });
    expect(errors()).toHaveLength(1);
    expect(log()).toMatch(/main\.sls:3:\d+: Specified SLS 'missing'/);
  });

  test.each<[Fields, string]>([
    [{ ext_pillar: [{ vault: 'path=secret' }] }, 'ext_pillar vault: there is no such source'],
    [{ ext_pillar: 'vault' }, 'The "ext_pillar" option is malformed'],
    [{ pillar_source_merging_strategy: 'aggregate' }, "'aggregate' is not supported"],
  ])('what Brine lacks is a fault by name: %j', (options, message) => {
    expect(minionWith({ 'main.sls': 'a: 1' }, options).errors()).toEqual([expect.stringContaining(message)]);
  });

  test('an excluded ext_pillar is no fault', () => {
    const { context } = minionWith(
      { 'main.sls': 'a: 1' },
      { ext_pillar: [{ vault: '' }], exclude_ext_pillar: ['vault'] },
    );
    expect(context.pillar).toEqual(dict({ a: 1 }));
  });

  test.each([
    [{ 'top.sls': "base: {'web(': [{match: pcre}, main]}" }, 'is not a valid regular expression'],
    [{ 'top.sls': "base: {'*': main}" }, 'Error encountered while rendering pillar top file.'],
    [{ 'main.sls': 'include: [7]' }, "Include 1 in SLS 'main' must be a name"],
  ])('a malformed tree is a fault, not a crash: %j', (files, message) => {
    expect(minionWith(files).errors()).toEqual([expect.stringContaining(message)]);
  });

  test('a template that compiles its own pillar comes to an end', () => {
    const { context, log } = minionWith({ 'main.sls': "a: {{ salt['pillar.items']() | length }}" });
    expect(context.pillar.keys()).toEqual(['a']);
    expect(log()).toContain("Rendering SLS 'main' failed");
  });

  test('a name made from a grain cannot leave pillar_roots', () => {
    const files = { 'top.sls': "base: {'*': [main, '../outside', '/../outside']}", 'main.sls': 'a: 1' };
    const { context, errors } = minionWith({ ...files, '../outside.sls': 'leak: 1' });
    expect([context.pillar.keys(), errors().length]).toEqual([['a', '_errors'], 2]);
  });
});

describe('outside sources', () => {
  test('a value that does not decrypt is logged with its place', () => {
    const files = { 'main.sls': '#!yaml|nacl\na: 1\nb: NACL[aHVudGVyMg==]' };
    const { errors, log } = minionWith(files, { 'nacl.config': { sk: `${'A'.repeat(43)}=` } });
    expect(errors()).toHaveLength(1);
    expect(log()).toMatch(
      /main.sls:3:1: Could not decrypt a NaCl box, because the key is wrong or the box is damaged$/,
    );
  });

  test('an id that a shell would read never reaches one', () => {
    const { errors } = minionWith({ 'main.sls': '' }, { id: 'a;b', ext_pillar: [{ cmd_yaml: 'echo id: %s' }] });
    expect(errors()).toEqual([expect.stringContaining('not safe in a command')]);
  });

  test('nodegroups are judged by the id and the pillar so far', () => {
    const files = { 'main.sls': 'role: db', 'tree/nodegroups/dbs/port': '5432', 'tree/nodegroups/mail/port': '25' };
    const { context } = minionWith(files, {
      nodegroups: { webs: 'web*', dbs: 'I@role:db', mail: 'mail*' },
      pillarenv: 'base',
      ext_pillar: [{ nodegroups: { pillar_name: 'groups' } }, { file_tree: { root_dir: 'tree' } }],
    });
    expect(context.pillar).toEqual(dict({ role: 'db', groups: ['webs', 'dbs'], port: '5432' }));
  });

  test('a minion cannot name a git remote, whatever on_demand_ext_pillar says', () => {
    const { top, context } = minionWith({ 'main.sls': '' }, { on_demand_ext_pillar: ['git'] });
    const pillar = context.minion.compilePillar({ ext: dict({ git: [`master ${top}`] }) });
    expect(textsAt(pillar, '_errors')).toEqual(['The ext_pillar "git" is not allowed on demand']);
  });
});

test('config.get never gives back a URI whose sdb driver is missing', () => {
  const { context } = minionWith({ 'main.sls': 'token: sdb://store/key' }, { store: { driver: 'vault' } });
  expect(() => context.call('config.get', ['token'])).toThrow("there is no driver 'vault'");
});

describe('cp.push', () => {
  function withMaster(file_recv: boolean) {
    const files = { 'logs/a.log': 'several chunks', 'logs/old/b.log': '', 'logs/c.txt': 'c' };
    const { top, context } = minionWith(files, { file_buffer_size: 4 });
    const opts = dict({ cachedir: join(top, 'master'), file_recv });
    const master = { request: (_: string, load?: Dict) => receiveFile(opts, 'web1', load as Dict) };
    const stored = (path: string) => readFileSync(join(top, 'master/minions/web1/files', path), 'utf8');
    return { logs: join(top, 'pillar/logs'), context: { ...context, master }, stored };
  }

  test('uploads a folder', () => {
    const { logs, context, stored } = withMaster(true);
    expect(pushDir.call(context, { path: logs, glob: '*.log', upload_path: '/saved' })).toBe(true);
    expect([stored('saved/a.log'), stored('saved/old/b.log')]).toEqual(['several chunks', '']);
    expect(() => stored('saved/c.txt')).toThrow('ENOENT');
  });

  test('removes the source only once the master has it', () => {
    const [refused, accepted] = [withMaster(false), withMaster(true)];
    const move = ({ logs, context }: typeof refused) =>
      push.call(context, { path: `${logs}/c.txt`, remove_source: true });
    expect([move(refused), readFileSync(`${refused.logs}/c.txt`, 'utf8')]).toEqual([false, 'c']);
    expect([move(accepted), accepted.stored(`${accepted.logs}/c.txt`)]).toEqual([true, 'c']);
    expect(() => readFileSync(`${accepted.logs}/c.txt`)).toThrow('ENOENT');
  });
});
