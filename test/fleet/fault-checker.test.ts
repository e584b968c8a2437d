import { expect, it } from 'vitest';
import { check } from '../../scripts/faults/checker.ts';
import { checkCluster } from '../../scripts/faults/cluster/checker.ts';
import { Random } from '../../scripts/faults/random.ts';
import { trendOf } from '../../scripts/soak/flatness.ts';

const [job, jid, minion] = ['job-1', '1', 'm1'];
const RIGHT = '"job-1@m1."';
const AWAY = { state: 'offline', detail: 'The minion was away when the job was sent, and has not run it' };

const sent = (more = {}) => [
  { type: 'submitted', job, minions: [minion], exitCode: 0, ...more },
  { type: 'accepted', job, jid },
];
const started = { type: 'started', job, minion, worker: 7 };
const finished = { type: 'finished', job, minion };
const announced = (result = RIGHT) => ({ type: 'announced', jid, minion, result, master: 'boss1' });
const killed = (pids, isDaemon = false) => ({ type: 'killed', host: minion, pids, isDaemon });
const disk = (isFull) => ({ type: 'disk', host: minion, isFull });
const standings = (state) => ({ [minion]: typeof state === 'string' ? { state } : state });
const asked = { type: 'asked', job, question: 1 };
const answered = (state) => ({ type: 'answered', job, question: 1, standings: standings(state) });
const audited = (state, result?) => ({
  type: 'audited',
  job,
  jid,
  standings: standings(state),
  results: { [minion]: result },
});
const ran = [...sent(), started, finished];
const [done, interrupted] = [audited('done', RIGHT), audited('interrupted', '"ERROR"')];

/** Another job finishes beside the one under test, as the checker demands. */
const rulesBrokenBy = (entries) =>
  check([{ type: 'finished', job: 'job-0', minion }, ...entries.flat()]).map(({ rule }) => rule);

it.each([
  ['a job that is done', [ran, announced(), done]],
  ['a return that each master announces', [ran, announced(), { ...announced(), master: 'boss2' }, done]],
  ['a job that fails as told', [sent({ exitCode: 3 }), started, finished, audited('failed', RIGHT)]],
  ['a job that was never stored', [sent()[0]]],
  ['a minion that was away', [sent(), audited(AWAY)]],
  ['a deadline that passed', [sent({ deadline: 'short' }), audited('expired')]],
  ['a killed worker', [sent(), started, killed([7]), interrupted]],
  ['a result that was only in memory', [disk(true), ran, disk(false), killed([], true), interrupted]],
  ['a job that starts during the question', [sent(), asked, started, answered('queued'), finished, done]],
])('passes %s', (_, entries) => {
  expect(rulesBrokenBy(entries)).toEqual([]);
});

it.each([
  ['a second start', [ran, started, done], ['twice']],
  ['a second announcement', [ran, announced(), announced(), done], ['twice']],
  ['a job stored twice', [ran, done, { ...done, jid: '2' }], ['twice']],
  ['a forgotten job', [sent()], ['lost']],
  ['a forgotten return', [ran, announced(), audited(AWAY)], ['lost', 'unknown']],
  ['a changed return', [ran, { type: 'printed', job, minion, result: '"other"' }, done], ['lost']],
  ['an interruption without cause', [ran, killed([8]), killed([], true), interrupted], ['lost']],
  ['a cause that came too late', [ran, announced('"ERROR"'), killed([7]), interrupted], ['lost']],
  ['a disk that had room again', [disk(true), disk(false), ran, killed([], true), interrupted], ['lost']],
  ['a job that ran unrecorded', [sent()[0], started], ['unknown']],
  ['a job that runs for ever', [ran, audited('running')], ['unknown']],
  ['an undelivered job', [sent({ deadline: 'long' }), audited('expired')], ['unknown']],
  ['a result out of nothing', [sent(), done], ['untrue']],
  ['a result before the end', [sent(), started, done], ['untrue']],
  ["another minion's result", [ran, audited('done', '"job-1@m2."')], ['untrue']],
  ['a failure called done', [sent({ exitCode: 3 }), started, finished, done], ['untrue']],
  ['a run on another minion', [ran, { ...started, minion: 'm2' }, done], ['untrue']],
  ['a false exit 0', [sent(), { type: 'command ended', job, status: 0 }, audited(AWAY)], ['untrue']],
  ['an expired job that then runs', [sent(), asked, answered('expired'), started, finished, done], ['untrue']],
  ['a state that changes', [ran, asked, answered('failed'), done], ['untrue']],
  ['a started job called queued', [ran, asked, answered('queued'), done], ['untrue']],
  ['a returned job called running', [ran, announced(), asked, answered('running'), done], ['untrue']],
  ['a job called running that never ran', [sent(), asked, answered('running'), audited(AWAY)], ['untrue']],
  ['a daemon that died', [{ type: 'broke', what: 'It ended' }], ['broke']],
])('fails %s', (_, entries, rules) => {
  expect(rulesBrokenBy(entries)).toEqual(rules);
});

it('fails a run in which nothing happened', () => {
  expect(check([])).toMatchObject([{ rule: 'broke' }]);
});

const wave = 'wave-1';
const waveSent = (owedBy = 0) => ({ type: 'wave accepted', wave, jid, owedBy });
const [waveRan, acknowledged] = ['wave ran', 'wave acknowledged'].map((type) => ({ type, wave, jid, minion }));
const waveHeld = (results) => ({ type: 'wave audited', wave, jid, results });
const sound = [waveSent(1), waveRan, acknowledged, waveHeld({ m1: wave })];
const drill = (tookMs, silent = []) => ({ type: 'drill', kind: 'kill-master', host: 'boss1', tookMs, silent });

it.each([
  ['a sound run', [sound, drill(10_000)], []],
  ['an acknowledged return that is gone', [waveSent(), waveRan, acknowledged, waveHeld({})], ['lost']],
  ['a changed return', [waveSent(), waveRan, acknowledged, waveHeld({ m1: 'wave-2' })], ['lost']],
  ['a job that is gone', [sound, { ...waveSent(), wave: 'wave-2', jid: '2' }], ['lost']],
  ['a second run', [sound, { ...waveRan, jid: '2' }], ['twice']],
  ['a job stored twice', [sound, { ...waveHeld({}), jid: '2' }], ['twice']],
  ['a second announcement', [sound, { type: 'wave repeated', jid, minion, master: 'boss1' }], ['twice']],
  ['a return that nobody took', [sound, { ...waveRan, minion: 'm2' }], ['unknown']],
  ['an undelivered job', [sound, waveSent(2)], ['unknown']],
  ['a result out of nothing', [waveRan, acknowledged, waveHeld({ m1: wave, m2: wave })], ['untrue']],
  ['a late failover', [sound, drill(10_001)], ['slow']],
  ['a minion that stays away', [sound, drill(900, ['m1'])], ['slow']],
  ['an idle swarm', [], ['broke']],
])('judges %s in a cluster', (_, entries, rules) => {
  expect(checkCluster(entries.flat()).map(({ rule }) => rule)).toEqual(rules);
});

it('draws the same choices from the same seed', () => {
  const draw = (seed) => new Random(seed).fork('faults').between(0, 1);
  expect(new Set(['1', '1', '2'].map(draw)).size).toBe(2);
});

it('tells a leak from warming up and from a saw-tooth', () => {
  const isFlat = (shape) => trendOf([...Array(300).keys()].map(shape), 5).isFlat;
  expect([(t) => Math.min(t, 90), (t) => t % 20, (t) => t / 10].map(isFlat)).toEqual([true, true, false]);
});
