import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { commit } from '../support/git.ts';
import { BRINE_BIN } from '../support/paths.ts';

let fleet: Fleet;
let checkout: string;

const TREES = {
  'states/top.sls': "base:\n  'G@role:web': [web]\n",
  'states/web.sls': '/etc/web.conf:\n  file.managed:\n    - source: salt://web.conf\n    - template: jinja\n',
  'states/web.conf': 'host {{ grains.id }}\nport {{ pillar.port }}\n',
  'pillar/top.sls': "base:\n  '*': [web]\n",
  'pillar/web.sls': 'port: 80\n',
};

beforeAll(async () => {
  fleet = await Fleet.create();
  checkout = join(fleet.root, 'checkout');
  for (const [path, text] of Object.entries(TREES)) fleet.write(path, text);
  await fleet.startMaster();
  await (await fleet.join('web1', 'brine', { grains: { role: 'web' } })).stop();
});
afterAll(() => fleet?.close());

function inCheckout(...args: string[]) {
  const named = ['state.check', 'grains=grains', 'file_root=states', 'pillar_root=pillar', ...args];
  return spawnSync(join(BRINE_BIN, 'salt-run'), named, { cwd: checkout, encoding: 'utf8' });
}

it('checks a minion that is down, by its cached grains, and runs nothing', async () => {
  const marker = join(fleet.root, 'ran');
  fleet.write('states/web.sls', `x:\n  pkg.instaled:\n    - version: {{ salt['cmd.run']('touch ${marker}') }}\n`);
  const { status, stdout } = await fleet.run('salt-run', ['state.check']);
  expect(stdout).toBe(`web.sls:3: not judged (unknown-value)
    It prints an unknown value, from cmd.run
    1 minion: web1

web.sls:2: error (unknown-function)
    There is no state pkg.instaled. Did you mean 'pkg.installed'?
    1 minion: web1

Checked 1 minion, 1 state: 1 error, 0 warnings, 1 not judged.
`);
  expect([status, existsSync(marker)]).toEqual([1, false]);
});

it('says what a change does, from exported grains and a checkout', async () => {
  expect(await fleet.runner(['cache.export_grains', join(checkout, 'grains')])).toMatchObject({ exported: 1 });
  fleet.write('checkout/grains/db1.yaml', 'role: db\n');
  commit(checkout, TREES);
  commit(checkout, { 'pillar/web.sls': 'port: 8080\n' });
  fleet.write('checkout/states/web.conf', '{{ not committed }}');
  const { status, stdout } = inCheckout('before=HEAD~1', 'after=HEAD');
  expect(stdout).toBe(`1 minion: db1
  ~ pillar port

1 minion: web1
  ~ /etc/web.conf (file.managed, in web)
      source:
        -port 80
        +port 8080
  ~ pillar port

The change touches 2 minions, and leaves 0 untouched.

Checked 2 minions, 1 state: 0 errors, 0 warnings, 0 not judged.
`);
  expect([status, readdirSync(checkout).sort()]).toEqual([0, ['.git', 'grains', 'pillar', 'states']]);
  const ofWorkTree = inCheckout('G@role:web and I@port:8080', 'compound', 'before=HEAD', '--out=json');
  expect(JSON.parse(ofWorkTree.stdout)).toMatchObject({
    minions: 1,
    errors: [{ kind: 'render', file: 'web.conf', line: 1, minions: ['web1'] }],
    changes: { touched: 1 },
  });
  expect(ofWorkTree.status).toBe(1);
});

it.each([
  ['before=nowhere', 'nowhere is not a revision'],
  ['tgt=nobody', 'No minion with known grains matches'],
  ['colour=red', 'not valid: colour=red'],
])('fails for %s', (argument, words) => {
  const { status, stdout, stderr } = inCheckout(argument);
  expect(stdout + stderr).toContain(words);
  expect(status).not.toBe(0);
});
