// What the recorded cases cannot show: where Salt is at fault, and what depends on time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dict } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { openBeacon } from '../../../test/support/beacon-cases.ts';
import { waitFor } from '../../../test/support/wait.ts';
import { parseMoment } from '../src/builtin/time-range.ts';
import { type Beacon, BUILT_IN, builtInFault, readEntry } from '../src/index.ts';

afterEach(() => void vi.useRealTimers());

function openLog() {
  const beacon = openBeacon('log', '[{file: $SCRATCH/log}, {tags: {all: {regex: .}}}]');
  const lines = async (script = '') => (await beacon.events(script)).map(({ raw }: { raw: string }) => raw);
  return { ...beacon, lines };
}

it('follows a log from before it exists, through rotation and truncation, by whole lines', async () => {
  const { lines, logged } = openLog();
  expect(await lines()).toEqual([]);
  expect(logged).toEqual([expect.stringContaining('log does not exist yet')]);
  expect(await lines("printf 'one\\ntw' > log")).toEqual(['one']);
  expect(await lines("printf 'o\\r\\n' >> log")).toEqual(['two']);
  expect(await lines('echo three >> log; mv log log.1; echo four, which is longer > log')).toEqual([
    'three',
    'four, which is longer',
  ]);
  expect(await lines("printf 'b\\377d\\n' > log")).toEqual(['b\ufffdd']);
});

it('needs no worker while a log is quiet, and spreads a flood over several polls', async () => {
  const { lines, counts } = openLog();
  await lines(': > log');
  await lines();
  expect(counts.workerPolls).toBe(1);
  const first = await lines("seq -f '%0200.0f' 12000 >> log");
  const all = [...first, ...(await lines()), ...(await lines())];
  expect(first.length).toBeLessThan(12_000);
  expect(all.map(Number)).toEqual(Array.from({ length: 12_000 }, (_, index) => index + 1));
});

it('reports nobody for a group without members', async () => {
  const { events } = openBeacon('wtmp', '[{groups: {no-such-group: {}}}]');
  await events(': > records');
  expect(await events('cat $FIXTURES/logins.utmp >> records')).toEqual([]);
});

function openService(rule: string, more = {}) {
  const { answers, events } = openBeacon('service', `[{services: {web: {onchangeonly: true, ${rule}}}}]`, more);
  return async (running: boolean) => {
    answers.set('service.status', running);
    return (await events()).map(({ web }: { web: { running: boolean } }) => web.running);
  };
}

it('reports each death of a service under is_running_state', async () => {
  const seen = openService('is_running_state: false');
  expect([await seen(false), await seen(false), await seen(true), await seen(false)]).toEqual([
    [false],
    [],
    [],
    [false],
  ]);
});

it('reports a change once it has lasted for its delay', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const seen = openService('delay: 30, emitatstartup: false');
  const later = (seconds: number, running: boolean) => {
    vi.setSystemTime(Date.now() + seconds * 1000);
    return seen(running);
  };
  const polls = [await seen(true), await later(60, false), await later(29, false), await later(2, false)];
  expect([...polls, await later(60, false)]).toEqual([[], [], [], [false], []]);
});

it('forgets a poll that met a state run', async () => {
  let isRunning = false;
  const seen = openService('emitatstartup: false', { watchStateRuns: () => () => isRunning });
  await seen(true);
  isRunning = true;
  expect(await seen(false)).toEqual([]);
  isRunning = false;
  expect([await seen(true), await seen(false)]).toEqual([[], [false]]);
});

it('refreshes package indexes once in a poll', async () => {
  const { answers, events, calls } = openBeacon('pkg', '[{pkgs: [a, b]}, {refresh: true}]');
  answers.set('pkg.version', '1').set('pkg.latest_version', '');
  await events();
  const keywords = calls.filter(([name]) => name === 'pkg.latest_version').map((call) => call[2]);
  expect(keywords).toEqual([dict({ refresh: true }), dict({ refresh: false })]);
});

it('takes a load for one period, and reports it at the start when asked', async () => {
  const { answers, events } = openBeacon(
    'load',
    '[{averages: {5m: [0, 1]}}, {onchangeonly: true, emitatstartup: true}]',
  );
  answers.set('loadavg', [0, 2, 0]);
  expect([await events(), await events()]).toEqual([[{ '1m': 0, '5m': 2, '15m': 0 }], []]);
});

it('finds a process by a name longer than the kernel keeps', async () => {
  const name = `a-long-process-name-${process.pid}`;
  const { events } = openBeacon('ps', `[{processes: {${name}: running, ${name}x: stopped, ${name}y: odd}}]`);
  const child = spawn(process.execPath, ['-e', `process.title = '${name}'; console.log(); process.stdin.resume()`]);
  onTestFinished(() => void child.kill());
  await once(child.stdout, 'data');
  expect(await events()).toEqual([{ [name]: 'Running' }, { [`${name}x`]: 'Stopped' }, { [`${name}y`]: false }]);
});

const changesOf = (events: { path: string; change: string }[]) => events.map(({ path, change }) => `${change} ${path}`);

it('keeps watching a file that is renamed away and made anew, and a folder that moves', async () => {
  const rules = '{$SCRATCH/a: {mask: [modify]}, $SCRATCH/d: {mask: [modify], recurse: true}}';
  const { events } = openBeacon('inotify', `[{files: ${rules}}]`);
  await events('mkdir -p d/old; : > a');
  expect(await events('mv a a.1; : > a; mv d/old d/new')).toEqual([]);
  expect(changesOf(await events('echo >> a.1; echo >> a; echo >> d/new/f'))).toEqual([
    'IN_MODIFY $SCRATCH/a',
    'IN_MODIFY $SCRATCH/d/new/f',
  ]);
});

it("reports an overflow of the kernel's queue, and carries on", async () => {
  const limit = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
  const { events, sh } = openBeacon('inotify', '[{files: {$SCRATCH: {mask: [modify]}}}, {coalesce: true}]');
  await events();
  sh(`exec 3>a 4>b; for n in $(seq ${Math.ceil(limit / 2) + 1}); do echo >&3; echo >&4; done`);
  await waitFor('the overflow', async () => changesOf(await events()).includes('IN_Q_OVERFLOW $SCRATCH'));
  expect(changesOf(await events('echo >> a'))).toEqual(['IN_MODIFY $SCRATCH/a']);
});

it('drops what a state run did between two polls, and keeps what came before and after', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  let runs = 0;
  const watchStateRuns =
    (before = runs) =>
    () =>
      runs !== before;
  const { events, sh } = openBeacon('inotify', '[{files: {$SCRATCH: {mask: [modify]}}}]', { watchStateRuns });
  await events();
  for (const name of ['before', 'during', 'after']) {
    sh(`echo > ${name}`);
    if (name === 'during') runs++;
    vi.advanceTimersByTime(1000);
  }
  expect(changesOf(await events())).toEqual(['IN_MODIFY $SCRATCH/before', 'IN_MODIFY $SCRATCH/after']);
});

it.each([
  ['memusage', '[{percent: most}]', "give percent a percentage, not 'most'"],
  ['memusage', '[{percent: 1}, {interval: often}]', "give interval as a number of seconds, not 'often'"],
  ['memusage', '[percent]', 'be a list of dictionaries'],
  ['diskusage', "[{'/(': 1}]", 'is not a regular expression'],
  ['wtmp', '[{defaults: {time_range: {start: teatime, end: 4pm}}}]', "not 'teatime'"],
])('refuses %s: %s', (module, config, fault) => {
  expect(builtInFault(BUILT_IN.get(module) as Beacon, readEntry(module, loadYaml(config)))).toContain(fault);
});

it('names a key that has no effect', () => {
  const { settings } = readEntry('service', loadYaml('[{services: {a: {onchangeonyl: true}}}, {intervall: 5}]'));
  expect(BUILT_IN.get('service')?.warnings(settings)).toEqual([
    expect.stringMatching(/'intervall' has no effect.*'interval'/),
    expect.stringMatching(/'onchangeonyl' has no effect.*'onchangeonly'/),
  ]);
});

it.each([
  ['12am', new Date(2030, 0, 2, 0)],
  ['12:30 PM', new Date(2030, 0, 2, 12, 30)],
  ['16:30:05', new Date(2030, 0, 2, 16, 30, 5)],
  ['09-22-2031 3pm', new Date(2031, 8, 22, 15)],
  ['2031-09-22', new Date(2031, 8, 22)],
  ['25:00', undefined],
  ['2031-02-30 3pm', undefined],
  ['8', undefined],
])('reads the time %s', (text, moment) => {
  expect(parseMoment(text, new Date(2030, 0, 2, 9))).toEqual(moment);
});

it('gives up, once, on an exclusion that would never end', async () => {
  const rule = "{mask: [create], exclude: [{'(a+)+$': {regex: true}}]}";
  const { events, logged } = openBeacon('inotify', `[{files: {$SCRATCH: ${rule}}}]`);
  await events();
  expect(await events('touch aa')).toEqual([]);
  expect(await events(`touch ${'a'.repeat(60)}1 ${'a'.repeat(60)}2`)).toHaveLength(2);
  expect(logged.filter((line) => line.includes('took more than 2 seconds'))).toHaveLength(1);
});
