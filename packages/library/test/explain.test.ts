import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describeExplanation } from '@brine/client';
import { dict, dumpJson } from '@brine/values';
import { describe, expect, it, onTestFinished } from 'vitest';
import { commit } from '../../../test/support/git.ts';
import { scratchMinion } from '../../../test/support/scratch-minion.ts';

function asker(files, config = {}) {
  const minion = scratchMinion(files, config);
  const call = (name, args, kwargs = {}) => minion.run(name, args, dict(kwargs));
  const lines = (...question) => {
    const { value, error } = call(...question);
    return error?.message ?? describeExplanation(value) ?? value;
  };
  return { call, lines, folder: minion.folder };
}

describe('pillar.explain', () => {
  const pillar = (files, config = {}) => {
    const top = `base:\n  '*': [${Object.keys(files).filter((name) => !name.startsWith('_'))}]\n`;
    const paths = Object.entries({ ...files, top }).map(([name, text]) => [`../pillar/${name}.sls`, text]);
    const { lines } = asker(Object.fromEntries(paths), config);
    return (key, kwargs) => lines('pillar.explain', [key], kwargs);
  };

  it('names the line of the template that won, and each that lost, through includes and nesting', () => {
    const explain = pillar({
      _ports: '{% set base = 8000 %}\n\nport: {{ base + 80 }}\n',
      common: 'web:\n  user: www\n  port: 80\n',
      role: 'include:\n  - _ports: {key: web}\n',
      host: '{% for port in [443] %}\n# a comment\nweb:\n  port: {{ port }}\n{% endfor %}\n',
    });
    expect(explain('web')).toEqual([
      "web:user = 'www'",
      '  set by      common.sls:2',
      'web:port = 443',
      '  set by      host.sls:4',
      '  overrode    _ports.sls:3 = 8080',
      '  overrode    common.sls:3 = 80',
    ]);
    expect(explain('web:prot')).toBe("Nothing sets the pillar key 'web:prot'. Did you mean 'port'?");
  });

  it('follows pillar_includes_override_sls, and keys that are numbers', () => {
    const files = { _inner: 'ports: {80: inner}', outer: 'include: [_inner]\nports: {80: outer}' };
    expect(pillar(files)('ports:80')[1]).toBe('  set by      outer.sls:2');
    expect(pillar(files, { pillar_includes_override_sls: true })('ports/80', { delimiter: '/' })).toEqual([
      "ports/80 = 'inner'",
      '  set by      _inner.sls:1',
      "  overrode    outer.sls:2 = 'outer'",
    ]);
  });

  it('tells joined lists from replaced ones', () => {
    const files = { a: 'x: [1]', b: 'x: none', c: 'x: [2]', d: 'x: [3]' };
    expect(pillar(files, { pillar_merge_lists: true })('x:0')).toEqual([
      'x = [2, 3]',
      '  set by      d.sls:1',
      '  merged with c.sls:1 = [2]',
      "  overrode    b.sls:1 = 'none'",
      '  overrode    a.sls:1 = [1]',
    ]);
    expect(pillar(files)('x')[2]).toBe('  overrode    c.sls:1 = [2]');
  });

  it('says what removed a key', () => {
    const removed = ['web:port is not set', '  removed by  b.sls:1', '  overrode    a.sls:1 = 80'];
    expect(pillar({ a: 'web: {port: 80}', b: 'web: off' })('web:port')).toEqual(removed);
    const overwriting = { pillar_source_merging_strategy: 'overwrite' };
    expect(pillar({ a: 'web: {port: 80}', b: 'web: {user: x}' }, overwriting)('web:port')).toEqual(removed);
  });

  it('names a source of ext_pillar, before or after the tree', () => {
    const ext_pillar = [{ cmd_json: `echo '{"port": 1}'` }];
    expect(pillar({ a: 'port: 2' }, { ext_pillar })('port').slice(1)).toEqual([
      '  set by      ext_pillar cmd_json',
      '  overrode    a.sls:1 = 2',
    ]);
    expect(pillar({ a: 'port: 2' }, { ext_pillar, ext_pillar_first: true })('port').slice(1)).toEqual([
      '  set by      a.sls:1',
      '  overrode    ext_pillar cmd_json = 1',
    ]);
  });

  it('tells a file of git_pillar from one of the same name in the tree', () => {
    const repository = mkdtempSync(join(tmpdir(), 'brine-explain-'));
    onTestFinished(() => rmSync(repository, { recursive: true }));
    commit(repository, { 'top.sls': "base: {'*': [a]}", 'a.sls': '{# A remark #}\nport: 1' });
    expect(pillar({ a: 'port: 2' }, { ext_pillar: [{ git: [`master file://${repository}`] }] })('port')).toEqual([
      'port = 1',
      '  set by      a.sls:2 of ext_pillar git',
      '  overrode    a.sls:1 = 2',
    ]);
  });

  it('masks secrets, overridden ones too, unless asked not to', () => {
    const explain = pillar({ a: 'db: {password: first}', b: 'db: {password: second}' });
    expect(explain('db').join()).not.toMatch(/first|second/);
    expect(explain('db', { unmask: true }).join()).toMatch(/second.*first/);
  });

  it('masks a secret that is repeated under a plain key', () => {
    expect(pillar({ a: 'password: sesame\nargs: [login, sesame]' })('args')[0]).toBe("args = ['login', '**********']");
  });

  it('says when a part of the pillar did not render', () => {
    expect(pillar({ a: 'x: 1', b: '{% if %}' })('x').at(-1)).toMatch(/^Part of the pillar is missing: .*'b'/);
  });
});

const TREE = {
  'top.sls': "base:\n  'other':\n    - web\n  'min*':\n    - site\n    - hardening\n",
  'site.sls': 'include:\n  - web\n',
  'web/init.sls': `include:
  - .package
conf:
  test.nop:
    - name: /etc/web.conf
    - require:
      - test: package
    - onchanges_in:
      - test: service
service:
  test.nop
old:
  test.nop
`,
  'web/package.sls': 'package:\n  test.nop\n',
  'hardening.sls': `include: [web]
exclude:
  - id: old
extend:
  conf:
    test:
      - mode: 600
      - require:
        - test: {{ pillar.token }}
{{ pillar.token }}:
  test.nop:
    - name: 'a "<b>" #1'
`,
  '../pillar/top.sls': "base: {'*': [secret]}",
  '../pillar/secret.sls': 'token: hunter2hunter2',
};

describe('state.explain', () => {
  it('gives the top match, includes, extends and requisites, each with its line', () => {
    expect(asker(TREE).lines('state.explain', ['/etc/web.conf'])).toEqual([
      'conf: test.nop /etc/web.conf',
      '  declared    in base:web  (web/init.sls:3)',
      "  because     the top file gives site to 'min*'  (top.sls:5)",
      '  and         that includes web  (site.sls:2)',
      '  also        hardening includes web',
      '  extended    by hardening: mode, require  (hardening.sls:5)',
      '  waits for   package: test.nop, by require  (web/init.sls:7)',
      '  waits for   **********: test.nop a "<b>" #1, by require  (hardening.sls:9)',
      '  needed by   service: test.nop, by onchanges  (web/init.sls:9)',
      '  runs        as number 3 of 4',
    ]);
  });

  it('tells why a state is left out, and what was meant by one that does not exist', () => {
    const { lines } = asker(TREE);
    expect(lines('state.explain', ['old']).at(-1)).toBe('  left out    by exclude  (hardening.sls:3)');
    expect(lines('state.explain', ['old', 'web'])).toContain('  runs        as number 4 of 4');
    expect(lines('state.explain', ['servise'])).toBe("No state has the ID or name 'servise'. Did you mean 'service'?");
  });
});

describe('state.graph', () => {
  it('writes Mermaid in which names stay text', () => {
    expect(asker(TREE).call('state.graph', [], { format: 'mermaid' }).value.split('\n')).toEqual([
      'flowchart TD',
      '  s0["test.nop<br>conf<br>(/etc/web.conf)"]',
      '  s1["test.nop<br>service"]',
      '  s2["test.nop<br>package"]',
      `  s3["test.nop<br>${'#42;'.repeat(10)}<br>(a #34;#60;b#62;#34; #35;1)"]`,
      '  s0 -->|onchanges| s1',
      '  s2 -->|require| s0',
      '  s3 -->|require| s0',
    ]);
  });

  it('masks secrets in each format, and refuses an unknown one', () => {
    const { call } = asker(TREE);
    for (const format of ['dot', 'data']) {
      expect(dumpJson(call('state.graph_highstate', [], { format }).value)).not.toContain('hunter2');
      expect(dumpJson(call('state.graph_highstate', [], { format, unmask: true }).value)).toContain('hunter2');
    }
    expect(call('state.graph', ['web'], { format: 'png' }).error.message).toMatch(/dot, mermaid, data, not 'png'/);
  });
});
