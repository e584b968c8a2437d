import { deepStrictEqual, strictEqual } from 'node:assert';
import { join } from 'node:path';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { alternate, type Row } from './measure.ts';

const STATES_PER_FILE = 100;

/** A formula's shape: a map file, a loop, arguments of several types, and requisites. */
function writeTree(fleet: Fleet, name: string, states: number): void {
  const files = Array.from({ length: states / STATES_PER_FILE }, (_, index) => `part${index}`);
  fleet.write(`states/${name}/init.sls`, `include:\n${files.map((file) => `  - .${file}\n`).join('')}`);
  fleet.write(
    `states/${name}/map.jinja`,
    "{% set app = salt['grains.filter_by']({'default': {'root': '/srv/app', 'user': 'app'}}, merge=salt['pillar.get']('app', {})) %}",
  );
  for (const file of files) {
    fleet.write(
      `states/${name}/${file}.sls`,
      `{% from tpldir ~ '/map.jinja' import app with context %}
{% for n in range(${STATES_PER_FILE}) %}
${file}-{{ n }}:
  file.managed:
    - name: {{ app.root }}/${file}/{{ '%03d' % n }}.conf
    - source: salt://{{ tpldir }}/app.conf
    - template: jinja
    - user: {{ app.user }}
    - mode: '0640'
    - context: {{ {'port': 8000 + n} | json }}
{%- if n %}
    - require:
      - file: ${file}-{{ n - 1 }}
{%- endif %}
{% endfor %}`,
    );
  }
}

/** Whole `salt-call` commands, from start-up to the low state as JSON. */
export async function* compileRows(): AsyncGenerator<Row> {
  const fleet = await Fleet.create();
  const outputs = new Map<string, string>();
  const compile = (flavour: Flavour, name: string) => async (): Promise<void> => {
    const args = ['--local', '--file-root', join(fleet.root, 'states'), '--out=json', '--out-indent=-1'];
    const ran = await fleet.saltCall(`on-${flavour}`, [...args, 'state.show_low_sls', name], flavour);
    strictEqual(ran.status, 0, ran.stderr);
    outputs.set(flavour, ran.stdout);
  };
  const lowState = (flavour: Flavour): unknown[] => JSON.parse(outputs.get(flavour) ?? '').local;
  try {
    for (const flavour of ['brine', '3008']) fleet.configureMinion(`on-${flavour}`);
    writeTree(fleet, 'small', 5000);
    writeTree(fleet, 'large', 50_000);
    const small = await alternate('Compile 5,000 states', 3, compile('brine', 'small'), compile('3008', 'small'));
    deepStrictEqual(lowState('brine'), lowState('3008'));
    yield small;
    const large = await alternate('Compile 50,000 states', 3, compile('brine', 'large'));
    strictEqual(lowState('brine').length, 50_000);
    yield large;
  } finally {
    await fleet.close();
  }
}
