// What one minion, or one pattern, cannot do to the rest of the fleet.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { requestKeyRotation } from '@brine/store';
import { readRootKey } from '@brine/transport';
import { type Dict, type Fields, parseJson, repr, traverse } from '@brine/values';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';
import { exchange, WirePeer } from '../support/wire-peer.ts';

const RUNAWAY = '(a+)+$';
const BAIT = `${'a'.repeat(60)}-`;

let fleet: Fleet;
let greedy: WirePeer;
let modest: WirePeer;

beforeAll(async () => {
  fleet = await Fleet.create();
  fleet.write('master/autosign', `${RUNAWAY}\nsigned\n`);
  fleet.configureMaster({ worker_threads: 2, autosign_file: join(fleet.masterDir, 'autosign') });
  fleet.write('pillar/top.sls', 'base: {greedy: [slow], modest: [plain], m1: [bait]}');
  fleet.write('pillar/bait.sls', `note: ${BAIT}`);
  const wait = `touch ${fleet.root}/compiling; until [ -e ${fleet.root}/go ]; do sleep 0.1; done`;
  fleet.write('pillar/slow.sls', `{% do salt['cmd.shell']('${wait}') %}`);
  fleet.write('pillar/plain.sls', 'note: {{ grains.note | json }}');
  await fleet.startMaster();
  [greedy, modest] = await Promise.all(['greedy', 'modest'].map((id) => WirePeer.admitted(fleet, id)));
  await fleet.join('m1', 'brine', { grains: { word: 'short' } });
});
afterAll(() => fleet.close());

const publish = (load: Fields) =>
  exchange(fleet, {
    ...{ enc: 'clear', version: 3, client: 'brine' },
    load: { cmd: 'publish', key: readRootKey(fleet.masterOptions()), fun: 'test.ping', ...load },
  });
const ping = async (load: Fields = { tgt: 'm1' }) => {
  const jid = traverse(await publish(load), 'load:jid');
  return () => fleet.event(`salt/job/${jid}/ret/m1`);
};
const readmit = () => {
  fleet.write('master/pki/minions/greedy', greedy.publicPem);
  return greedy.signIn();
};
const tagsSince = (since: number) => fleet.events.slice(since).map(({ tag }) => tag);

describe('one minion', () => {
  it("leaves workers for the others' pillar, and its waiting requests end with its key", async () => {
    const asked = Array.from({ length: 6 }, () => greedy.request('_pillar', { grains: {} }));
    await waitFor('its first compilation', () => existsSync(join(fleet.root, 'compiling')));
    expect(await modest.pillar({ note: 'fine' })).toEqual({ note: 'fine' });
    const bulky = [1, 2].map(() => greedy.request('_pillar', { grains: { text: 'x'.repeat(3 * 2 ** 20) } }));
    expect(await Promise.race(bulky)).toBe('bad load');
    await fleet.master?.logged('greedy has too many pillar requests waiting');
    rmSync(join(fleet.masterDir, 'pki/minions/greedy'));
    fleet.write('go', '');
    expect(new Set(await Promise.all([...asked, ...bulky]))).toEqual(new Set(['bad load']));
    await readmit();
  });

  it("has a flood of events slowed, with none lost, while another's pass", async () => {
    const [since, start] = [fleet.events.length, performance.now()];
    const events = Array.from({ length: 60_000 }, (_, index) => ({ tag: `flood/${index}` }));
    const sent = greedy.request('_minion_event', { events });
    await fleet.event('flood/6500');
    expect(performance.now() - start).toBeGreaterThan(1400);
    await modest.request('_minion_event', { tag: 'modest', data: {} });
    rmSync(join(fleet.masterDir, 'pki/minions/greedy'));
    expect(await sent).toBe('bad load');
    const tags = tagsSince(since).filter((tag) => tag.startsWith('flood/'));
    expect(tags).toEqual(events.slice(0, tags.length).map(({ tag }) => tag));
    await fleet.event('modest');
    await readmit();
  });

  it('gets nothing evaluated through its grains, which have a limit', async () => {
    const note = `{{ salt['cmd.run']('touch ${fleet.root}/ran') }} !!python/name:os.system\ninclude: [slow]`;
    expect(await modest.pillar({ note })).toEqual({ note });
    expect(existsSync(join(fleet.root, 'ran'))).toBe(false);
    expect(await modest.pillar({ note: 'x'.repeat(4 * 2 ** 20) })).toEqual({
      _errors: ['The grains of modest are over the limit of 4194304 bytes'],
    });
  });

  it("gets no other's pillar by its grains, and starts no source of its choosing", async () => {
    expect(await greedy.pillar({ id: 'modest', note: 'stolen' })).toEqual({});
    const command = `touch ${fleet.root}/ran`;
    expect(await greedy.pillar({}, { ext: { git: [`main ext::${command}`], cmd_yaml: command } })).toEqual({
      _errors: ['git', 'cmd_yaml'].map((name) => `The ext_pillar "${name}" is not allowed on demand`),
    });
    expect(existsSync(join(fleet.root, 'ran'))).toBe(false);
  });

  it("cannot put another's id in the event for a failed state", async () => {
    const states = { 'pkg_|-a_|-a_|-installed': { result: false, id: 'modest' } };
    await greedy.request('_return', { jid: 'req', fun: 'state.sls', retcode: 2, return: states });
    expect((await fleet.event('pkg.installed')).get('id')).toBe('greedy');
  });

  it('changes no prototype', async () => {
    const text = '{"__proto__": {"note": "inherited"}, "constructor": {"prototype": {"note": "inherited"}}}';
    expect(JSON.stringify(await modest.pillar({ note: parseJson(text) }))).toBe(`{"note":${text.replaceAll(' ', '')}}`);
    expect(await modest.pillar({}, { grains: parseJson(text) })).toEqual({
      _errors: [expect.stringContaining('plain')],
    });
  });

  it('cannot fill the memory with a small message', async () => {
    const peakMiB = () => {
      const status = readFileSync(`/proc/${fleet.master?.child.pid}/status`, 'utf8');
      return Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1024;
    };
    const emptyDicts = Buffer.concat([Buffer.of(0xdd, 0, 0x90, 0, 0), Buffer.alloc(0x900000, 0x80)]);
    const load = greedy.session.encrypt(Buffer.from('pickle::'), emptyDicts);
    expect(await exchange(fleet, { enc: 'aes', version: 3, id: 'greedy', load })).toBe('bad load');
    expect(peakMiB()).toBeLessThan(768);
    expect(await modest.request('_file_envs')).toEqual(['base']);
  });
});

describe('a pattern that would never end', () => {
  it('fails its job on the master, which names the minion whose grains met it', async () => {
    await modest.pillar({ note: 1, word: BAIT });
    const reply = await publish({ tgt: `word:${RUNAWAY}`, tgt_type: 'grain_pcre' });
    expect(traverse(reply, 'load:target_error')).toBe('Matching the target, at modest, took more than 2 seconds');
    await (await ping({ tgt: 'word:(sh)+ort$', tgt_type: 'grain_pcre' }))();
  });

  it('is given up on a minion', async () => {
    // The minion keeps the pillar that it has, while the master's copy becomes harmless.
    fleet.write('pillar/bait.sls', 'note: a');
    expect((await fleet.saltCall('m1', ['pillar.items'])).status).toBe(0);
    await publish({ tgt: `note:${RUNAWAY}`, tgt_type: 'pillar_pcre' });
    await fleet.minions.get('m1')?.logged('Matching the target took more than 2 seconds');
    await (await ping())();
  });

  it('in autosign_file holds the master up once, and admits nobody', async () => {
    expect(await modest.signIn({ id: 'signed' })).toBe('accepted');
    await modest.signIn();
    for (const id of [BAIT, `a${BAIT}`]) expect(await modest.signIn({ id })).toBe(true);
    await fleet.master?.logged('New keys stay pending');
    expect(fleet.master?.stderr.match(/Matching the autosign_file took/g)).toHaveLength(1);
  });
});

describe('deleting keys', () => {
  const remove = (id: string) => fleet.run('salt-key', ['-y', '-d', id]);
  const signIns = (since: number) => tagsSince(since).filter((tag) => tag === 'salt/auth');

  it('costs one rotation for many, and no sign-in', async () => {
    const gone = await Promise.all(['gone1', 'gone2', 'gone3'].map((id) => WirePeer.admitted(fleet, id)));
    await (await ping())();
    const since = fleet.events.length;
    await remove('gone*');
    await (await ping())();
    expect([tagsSince(since).filter((tag) => tag === 'key'), signIns(since)]).toEqual([['key'], []]);
    const ask = (peer: WirePeer) => peer.request('brine_shared_keys', { after: 'unknown' });
    expect(await ask(gone[0])).toBe('bad load');
    const keys = await ask(modest);
    expect(keys).toHaveLength(1);
    expect(repr(keys)).not.toContain(gone[0].shared.keyText);
  });

  it('loses no job for a minion that falls several rotations behind', async () => {
    const [since, { child }] = [fleet.events.length, fleet.minions.get('m1')];
    const answers: (() => Promise<Dict>)[] = [];
    child.kill('SIGSTOP');
    for (let round = 0; round < 3; round++) {
      requestKeyRotation(fleet.masterOptions());
      answers.push(await ping());
    }
    child.kill('SIGCONT');
    for (const answer of answers) expect((await answer()).get('return')).toBe(true);
    expect([tagsSince(since).filter((tag) => tag === 'key').length, signIns(since)]).toEqual([3, []]);
  });
});
