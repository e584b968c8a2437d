import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { complete } from '../../packages/cli/src/complete/candidates.ts';
import { HOSTILE_ID, prepareCompletion } from '../support/completion.ts';
import { Fleet } from '../support/fleet.ts';
import { BRINE_BIN } from '../support/paths.ts';

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.create({ nodegroups: { fronts: 'web*' } });
  prepareCompletion(fleet);
});
afterAll(() => fleet?.close());

it.each([
  ['salt', '', ['db1', HOSTILE_ID, 'web1', 'web2']],
  ['salt', '-t 5 -L db1,w', ['db1,web1', 'db1,web2']],
  ['salt', '-N f', ['fronts']],
  ['salt', '-G ', []],
  ['salt', "'web*' sta", ['state.', 'status.']],
  ['salt', "'web*' state.expl", ['state.explain']],
  ['salt', 'web1 mine_too.', ['mine_too.dig']],
  ['salt', 'web1 state.apply ', ['nginx', 'nginx.config', 'ntp']],
  ['salt', "web1 state.sls test=True 'ntp,nginx.", ['ntp,nginx.config']],
  ['salt', 'web1 state.sls_id x nt', ['ntp']],
  ['salt', 'web1 state.sls ntp saltenv=', ['saltenv=base']],
  ['salt', 'web1 cmd.run ls cw', ['cwd=']],
  ['salt', '--out=y', ['--out=yaml']],
  ['salt', '--log-level cr', ['critical']],
  ['salt', '--batch-s', ['--batch-safe-limit', '--batch-safe-size']],
  ['salt-run', 'manage.dow', ['manage.down']],
  ['salt-run', 'state.orchestrate nt', ['ntp']],
  ['salt-key', '-ya ', ['new1']],
  ['salt-cp', 'd', ['db1']],
])('completes %s %s', (command, typed, expected) => {
  expect(complete(command, `${command} -c ${fleet.masterDir} ${typed}`).slice(1)).toEqual(expected);
});

it("offers salt-call a local tree's SLS, or else those that it has cached", () => {
  const start = `salt-call -c ${fleet.configureMinion('m1')}`;
  fleet.write('m1/cache/files/base/used.sls', '');
  expect(complete('salt-call', `${start} state.apply `)).toEqual(['', 'used']);
  expect(complete('salt-call', `${start} --local --file-root ${fleet.root}/states state.apply nt`)).toEqual([
    'nt',
    'ntp',
  ]);
});

it('gives bash the part of a word that it replaces, quoted', () => {
  const script = `source <(salt --shell-completion bash)
    try() { COMP_LINE=$1 COMP_POINT=\${#1}; _brine_complete salt "$2"; printf '%s\\n' "\${COMPREPLY[@]}"; }
    try 'salt --out=ya' ya; try 'salt e' e`;
  const env = { PATH: `${BRINE_BIN}:${process.env.PATH}`, SALT_CONFIG_DIR: fleet.masterDir };
  expect(execFileSync('bash', ['-c', script], { env, encoding: 'utf8' })).toBe('yaml\nevil\\;\\$\\(id\\)\n');
});
