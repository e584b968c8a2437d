import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';

const FILES = {
  'master/master.d/more.conf':
    'timeout: 9\ntransport: ws\npillar_cache: True\next_pillar: [cmd_yaml: a, vault: b, own: c]\n',
  'states/top.sls': 'base:\n  web.example:\n    - web\n',
  'states/web.sls': `{% from 'map.jinja' import web %}
include:
  - other.thing
{# old:
  gone.away: [] #}
nginx:
  pkg:
  - installed
{% if salt['grains.get']('os') %}
  file.managd:
    - template: mako
    - context:
        not.a_state: 1
    - contents: |
        also.not:
          salt.minion(x)
{% endif %}
net.ipv4.ip_forward: sysctl.present
extend:
  box:
    docker_container.running:
      - onlyif:
        - fun: acme.ready
{{ web.id }}:
  module.run:
    - name: nowhere.at_all
`,
  'states/map.jinja': "\r\n{% set web = salt.pillar.get('web') %}\r\n",
  'states/react.sls': 'go:\n  local.state.apply: []\nlog:\n  runner.jobs.absent: []\n',
  'states/objects.sls': '#!pyobjects\n',
  'states/_modules/thing.py': `"""\nimport salt.in_a_docstring\n"""\nimport os, salt.utils.files\nfrom salt.utils import (path,\n  vault)
from salt.exceptions import CommandExecutionError\n__virtualname__ = "acme"\ndef ready():\n    return __salt__["cmd.run"]("x")\n`,
  'states/_pillar/own.py': 'def ext_pillar(minion_id, pillar): pass\n',
  'states/_output/fancy.py': '',
  'pillar/secret.sls': '#!yaml|gpg\nkey:\n  not.a_state: 1\n',
};

let fleet: Fleet;
let before: string[];
let report: Record<string, Record<string, Record<string, { at: string[]; note?: string }>>>;
const everything = () => readdirSync(fleet.root, { recursive: true }).map(String).sort();

/** `KIND NAME FILE:LINE` for each finding. */
const found = (verdict: string) =>
  Object.entries(report[verdict]).flatMap(([kind, names]) =>
    Object.entries(names).map(([name, { at }]) => `${kind} ${name} ${at.map((place) => place.replace(/.*\//, ''))}`),
  );

beforeAll(async () => {
  fleet = await Fleet.create();
  for (const [path, text] of Object.entries(FILES)) fleet.write(path, text);
  before = everything();
  report = await fleet.runner(['migrate.check']);
});
afterAll(() => fleet?.close());

it('says what is unsupported, though the configuration would not load', () => {
  expect(found('unsupported')).toEqual([
    'extension _output/fancy.py fancy.py:1',
    'function nowhere.at_all web.sls:26',
    'option ext_pillar: vault more.conf:4',
    'option transport more.conf:2',
    'renderer mako web.sls:11',
    'renderer pyobjects objects.sls:1',
    'runner jobs.absent react.sls:4',
    'state file.managd web.sls:10',
  ]);
  expect(report.unsupported.state['file.managd'].note).toContain("'file.managed'");
});

it('says what needs Python, and what needs Salt as well', () => {
  expect(found('python')).toEqual([
    'extension _modules/thing.py thing.py:1',
    'extension _pillar/own.py own.py:1',
    'function acme.ready web.sls:23',
    'import salt.exceptions thing.py:7',
    'import salt.utils.files thing.py:4',
    'import salt.utils.path thing.py:5',
    'import salt.utils.vault thing.py:5',
    'option ext_pillar: own more.conf:4',
    'state docker_container.running web.sls:21',
  ]);
  const { import: imports, state } = report.python;
  const notes = [imports['salt.utils.path'], imports['salt.utils.vault'], state['docker_container.running']];
  expect(notes.map(({ note = '' }) => note.includes('python_long_tail'))).toEqual([false, true, true]);
});

it('says what is native, and takes no data for a state', () => {
  expect(found('native').filter((line) => !line.startsWith('option'))).toEqual([
    'function cmd.run thing.py:10',
    'function grains.get web.sls:9',
    'function pillar.get map.jinja:2',
    'function state.apply react.sls:2',
    'renderer gpg secret.sls:1',
    'renderer yaml secret.sls:1',
    'state module.run web.sls:25',
    'state pkg.installed web.sls:7',
    'state sysctl.present web.sls:18',
  ]);
  expect(report.native.option.pillar_cache.note).toContain('no effect');
});

it('leaves the installation as it was, and fails under --strict', async () => {
  expect((await fleet.run('salt-run', ['--strict', 'migrate.check', join(fleet.root, 'master')])).status).toBe(1);
  expect(everything()).toEqual(before);
});
