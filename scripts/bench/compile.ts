import { deepStrictEqual, strictEqual } from 'node:assert';
import { join } from 'node:path';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { startPair } from './fleet.ts';
import { alternate, type Contender, contender, type Row, repeat, timedRow } from './measure.ts';

const STATES_PER_FILE = 100;

/** Each state requires the one before it: the easiest graph there is. */
const CHAIN = (file: number): string => `{%- if n %}
    - require:
      - file: part${file}-{{ n - 1 }}
{%- endif %}`;

/** Each state is required by the next, which it knows by name; each file's first state requires the file before. */
const WOVEN = (file: number): string => `{%- if not loop.last %}
    - require_in:
      - file: {{ app.root }}/part${file}/{{ '%03d' % (n + 1) }}.conf
{%- endif %}
{%- if loop.first and ${file} %}
    - require:
      - sls: {{ tpldir }}.part${file - 1}
{%- endif %}`;

/** A formula's shape: a map file, a loop, arguments of several types, and requisites. */
function writeTree(fleet: Fleet, name: string, states: number, requisites = CHAIN): void {
  const files = Array.from({ length: states / STATES_PER_FILE }, (_, index) => `part${index}`);
  fleet.write(`states/${name}/init.sls`, `include:\n${files.map((file) => `  - .${file}\n`).join('')}`);
  fleet.write(
    `states/${name}/map.jinja`,
    "{% set app = salt['grains.filter_by']({'default': {'root': '/srv/app', 'user': 'app'}}, merge=salt['pillar.get']('app', {})) %}",
  );
  for (const [index, file] of files.entries()) {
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
${requisites(index)}
{% endfor %}`,
    );
  }
}

/**
 * `state.show_states` compiles and orders the whole highstate, and prints only the names of its files. Each run
 * renders and compiles anew; Brine keeps only the syntax trees of Jinja and YAML texts that it has seen.
 */
export async function* compileRows(): AsyncGenerator<Row> {
  const [brine, salt] = [await Fleet.create(), await Fleet.create()];
  const assign = (tree: string): void => {
    for (const fleet of [brine, salt]) fleet.write('states/top.sls', `base:\n  '*': [${tree}]\n`);
  };
  const lowState = async (fleet: Fleet): Promise<unknown> => (await fleet.salt([...PATIENT, 'state.show_lowstate'])).m1;
  // Salt takes minutes over these, so each side runs once, on a tree that it has not seen.
  const once = async (work: string, states: number): Promise<Row> =>
    timedRow(
      work,
      await repeat(1, published(brine, 'brine', states)),
      await repeat(1, published(salt, '3008', states)),
    );
  try {
    for (const fleet of [brine, salt]) {
      writeTree(fleet, 'small', 5000);
      writeTree(fleet, 'woven', 5000, WOVEN);
      writeTree(fleet, 'large', 50_000);
    }
    assign('small');
    await Promise.all([startPair(brine, 'brine'), startPair(salt, '3008')]);
    deepStrictEqual(await lowState(brine), await lowState(salt));
    yield await alternate(
      'Compile 5,000 states: `salt`',
      5,
      published(brine, 'brine', 5000),
      published(salt, '3008', 5000),
    );
    yield await alternate('Compile 5,000 states: `salt-call --local`', 3, local(brine, 'brine'), local(salt, '3008'));
    assign('woven');
    yield await once('Compile 5,000 states with `require_in`: `salt`', 5000);
    assign('large');
    yield await once('Compile 50,000 states: `salt`', 50_000);
  } finally {
    await Promise.all([brine.close(), salt.close()]);
  }
}

const PATIENT = ['-t', '600', 'm1'];

function published(fleet: Fleet, flavour: Flavour, states: number): Contender {
  return contender(fleet, async () => {
    const { stdout } = await fleet.run('salt', [...PATIENT, 'state.show_states', '--out=json'], flavour);
    strictEqual(JSON.parse(stdout).m1.length, states / STATES_PER_FILE);
  });
}

function local(fleet: Fleet, flavour: Flavour): Contender {
  const args = ['--local', '--file-root', join(fleet.root, 'states'), 'state.show_states', '--out=json'];
  return contender(fleet, async () =>
    strictEqual(JSON.parse((await fleet.saltCall('m1', args, flavour)).stdout).local.length, 5000 / STATES_PER_FILE),
  );
}
