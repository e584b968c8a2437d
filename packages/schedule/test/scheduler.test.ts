import { Counters, Logger } from '@brine/host';
import { DateTime, type Dict, dict, str } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { Scheduler } from '../src/index.ts';

// In Berlin in 2026, 29 March has no 02:00 to 03:00, and 25 October has it twice. 1 June is a Monday.
beforeAll(() => void vi.stubEnv('TZ', 'Europe/Berlin'));
afterAll(() => void vi.unstubAllEnvs());

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** A scheduler on a clock that moves only when it is told to. */
function bench(
  yaml: string,
  { from = '2026-06-01T12:00:30', random = 0, whens = {}, hangs = false, lastTurn = '' } = {},
) {
  const time = { now: Date.parse(from), elapsed: 5000 };
  let timer: { at: number; act(): void } | undefined;
  const [runs, logged, endings] = [[] as { at: number; fun: string }[], [] as string[], [] as (() => void)[]];
  const counters = new Counters();
  const scheduler = new Scheduler({
    log: new Logger(({ level, message }) => level !== 'info' && logged.push(message)),
    counters,
    random: () => random,
    lastTurns: new Map(lastTurn ? [['job', Date.parse(lastTurn)]] : []),
    clock: {
      now: () => time.now,
      elapsed: () => time.elapsed,
      after(ms, act) {
        timer = { at: time.elapsed + ms, act };
        return () => (timer = undefined);
      },
    },
    run({ fun }) {
      runs.push({ at: time.now, fun });
      return hangs ? new Promise((resolve) => endings.push(resolve)) : Promise.resolve();
    },
  });
  const configure = (text: string) => scheduler.configure(loadYaml(text) as Dict, dict(whens));
  const move = (ms: number) => Object.assign(time, { now: time.now + ms, elapsed: time.elapsed + ms });
  /** Gives the times of the runs that this brings. */
  async function pass(ms: number, format = '%a %H:%M') {
    const [end, seen] = [time.elapsed + ms, runs.length];
    while (timer && timer.at <= end) {
      const [{ at, act }, before] = [timer, runs.length];
      timer = undefined;
      move(at - time.elapsed);
      act();
      if (runs.length > before) await new Promise(setImmediate);
    }
    move(end - time.elapsed);
    const zone = (at: number) => (new Date(at).getTimezoneOffset() === -120 ? 'summer' : 'winter');
    return runs.slice(seen).map(({ at }) => DateTime.fromTimestamp(at / 1000).strftime(format.replace('%Z', zone(at))));
  }
  configure(yaml);
  const status = (key: string) => str(scheduler.status('job').get(key) ?? null);
  const setClock = (ms: number) => (time.now += ms);
  return { scheduler, configure, pass, setClock, status, runs, logged, endings, counters, hasTimer: () => !!timer };
}

const job = (keys: string) => `job: {function: test.ping, ${keys}}`;
const LATER = 'run_on_start: false';

describe('timing', () => {
  it.each([
    ['hours: 1, minutes: "30"', 4 * HOUR, ['Mon 12:00', 'Mon 13:30', 'Mon 15:00']],
    [`days: 1, ${LATER}`, 2 * DAY, ['Tue 12:00', 'Wed 12:00']],
    ['cron: "*/20 13 * * mon"', 2 * DAY, ['Mon 13:00', 'Mon 13:20', 'Mon 13:40']],
    ['cron: "@daily", run_on_start: true', DAY, ['Mon 12:00', 'Tue 00:00']],
    ['when: 5pm', 2 * DAY, ['Mon 17:00', 'Tue 17:00']],
    ['when: [Tuesday 3pm, Monday 5:00am]', 9 * DAY, ['Tue 15:00', 'Mon 05:00', 'Tue 15:00']],
    ['when: [tea, "2026-05-01 10:00"]', DAY, ['Mon 16:00']],
    ['once: "2026-06-02T01:02:03"', 3 * DAY, ['Tue 01:02']],
    ['once: "03.06.26 7 PM", once_fmt: "%d.%m.%y %I %p"', 3 * DAY, ['Wed 19:00']],
    ['once: "2026-06-01T11:59:00"', DAY, []],
    ['hours: 1, enabled: false', DAY, []],
    ['hours: 1, dry_run: true', DAY, []],
  ])('%s', async (keys, span, expected) => {
    const { pass, logged } = bench(job(keys), { whens: { tea: '4pm' } });
    expect(await pass(span)).toEqual(expected);
    expect(logged).toEqual([]);
  });

  it('has the seconds of a cron expression last, as Salt does', async () => {
    expect(await bench(job('cron: "5 * * * * 15"')).pass(HOUR, '%T')).toEqual(['12:05:15']);
  });

  it.each([
    ['cron: "0 13 * * *", splay: 30', 0, ['13:00:01']],
    ['cron: "0 13 * * *", splay: 30', 0.999, ['13:00:30']],
    ['when: 1pm, splay: {start: 10, end: 20}', 0.5, ['13:00:15']],
    ['hours: 1, splay: {start: 10, end: 10}', 0, ['12:00:40', '13:00:50']],
  ])('puts off %s by its splay', async (keys, random, expected) => {
    expect(await bench(job(keys), { random }).pass(1.5 * HOUR, '%T')).toEqual(expected);
  });

  it('has no timer without a job that is still to run', async () => {
    const { hasTimer, configure, pass } = bench('{}');
    expect(hasTimer()).toBe(false);
    configure(job('once: "2026-06-01T13:00:00"'));
    expect([hasTimer(), await pass(HOUR), hasTimer()]).toEqual([true, ['Mon 13:00'], false]);
  });

  it("keeps a job's place through changes that leave its timing alone", async () => {
    const { configure, pass } = bench(job('hours: 1'));
    await pass(40 * MINUTE);
    configure(job('minutes: 60, args: [new]'));
    expect(await pass(30 * MINUTE)).toEqual(['Mon 13:00']);
    configure(job(`hours: 2, ${LATER}`));
    expect(await pass(3 * HOUR)).toEqual(['Mon 15:10']);
  });
});

describe('limits', () => {
  const explicit = (time: string) => `[{time: "2026-06-01T${time}", time_fmt: "%Y-%m-%dT%H:%M:%S"}]`;
  it.each([
    ['hours: 2, range: {start: 3pm, end: 6pm}', ['15:00', '17:00']],
    ['hours: 3, range: {start: 11am, end: 8pm, invert: true}', ['20:00', '23:00']],
    ['hours: 9, range: {start: 3pm, end: 4pm}, run_on_start: true', ['12:00']],
    ['cron: "0 */4 * * *", range: {start: 3pm, end: 8pm}, until: 11pm', ['16:00', '20:00']],
    ['hours: 3, after: "2026-06-01 14:00", until: "6/1/2026 8pm"', ['15:00', '18:00']],
    ['hours: 4, skip_during_range: {start: 3pm, end: 5pm}', ['12:00', '20:00']],
    ['when: 4pm, skip_during_range: {start: 3pm, end: 5pm}, run_after_skip_range: true', ['17:00']],
    [`hours: 4, skip_explicit: ${explicit('16:00:30')}`, ['12:00', '20:00']],
    [`when: 4pm, skip_explicit: ${explicit('16:00:00')}, run_explicit: ${explicit('18:30:00')}`, ['18:30']],
  ])('%s', async (keys, expected) => {
    expect(await bench(job(keys)).pass(11.5 * HOUR, '%H:%M')).toEqual(expected);
  });

  it('takes a range of weekdays', async () => {
    const { pass } = bench(job('when: 10am, range: {start: Monday 9am, end: Friday 5pm}'));
    expect(await pass(7 * DAY, '%a')).toEqual(['Tue', 'Wed', 'Thu', 'Fri', 'Mon']);
  });

  it("applies the schedule's own keys to every job", async () => {
    const jobs = `skip_function: test.true\nskip_during_range: {start: 1pm, end: "13:30"}\n${job('hours: 1')}`;
    const { pass, runs, configure, status } = bench(jobs);
    await pass(2.5 * HOUR);
    expect(runs.map(({ fun }) => fun)).toEqual(['test.ping', 'test.true', 'test.ping']);
    configure(`enabled: false\n${jobs}`);
    expect([await pass(2 * HOUR), status('_skip_reason')]).toEqual([[], 'disabled']);
  });

  it('runs no more of a job at once than maxrunning', async () => {
    const { pass, endings, status, counters, scheduler } = bench(job('minutes: 1, maxrunning: 2'), { hangs: true });
    expect(await pass(4.5 * MINUTE)).toEqual(['Mon 12:00', 'Mon 12:01']);
    expect([status('_skip_reason'), counters.get('scheduled_runs_skipped')]).toEqual(['maxrunning', 3]);
    expect(scheduler.runNow('job')).toContain('maxrunning');
    endings[0]();
    await new Promise(setImmediate);
    expect(await pass(3 * MINUTE)).toEqual(['Mon 12:05']);
  });
});

describe('daylight saving', () => {
  const [SPRING, AUTUMN] = ['2026-03-29T00:10:00', '2026-10-25T00:10:00'];
  it.each([
    [SPRING, 'cron: "30 2 * * *"', ['03:00 summer']],
    [SPRING, 'when: 2:30am', ['03:30 summer']],
    [SPRING, 'cron: "30 * * * *"', ['00:30 winter', '01:30 winter', '03:30 summer', '04:30 summer']],
    [SPRING, 'minutes: 90', ['00:10 winter', '01:40 winter', '04:10 summer']],
    [AUTUMN, 'cron: "30 2 * * *"', ['02:30 summer']],
    [AUTUMN, 'cron: "30 1,2 * * *"', ['01:30 summer', '02:30 summer']],
    [AUTUMN, 'when: 2:30am', ['02:30 summer']],
    [AUTUMN, 'once: "2026-10-25T02:30:00"', ['02:30 summer']],
    [AUTUMN, 'cron: "30 * * * *"', ['00:30 summer', '01:30 summer', '02:30 summer', '02:30 winter']],
    [AUTUMN, 'minutes: 90', ['00:10 summer', '01:40 summer', '02:10 winter']],
  ])('from %s, %s', async (from, keys, expected) => {
    expect(await bench(job(keys), { from }).pass(4 * HOUR, '%H:%M %Z')).toEqual(expected);
  });

  it.each(['cron: "0 9 * * *"', 'when: 9am'])('keeps %s at nine', async (keys) => {
    const { pass } = bench(job(keys), { from: '2026-03-28T00:00:00' });
    expect(await pass(2 * DAY, '%H:%M %Z')).toEqual(['09:00 winter', '09:00 summer']);
  });
});

describe('a clock that is set', () => {
  it.each([
    ['forward', 'hours: 1', 10 * DAY, ['Thu 13:00', 'Thu 14:00']],
    ['back', 'hours: 1', -10 * DAY, ['Fri 13:00', 'Fri 14:00']],
    ['forward', 'cron: "15 3 * * *"', 10 * DAY, ['Thu 12:30']],
    ['forward', 'when: 1pm', 45 * MINUTE, ['Mon 13:15']],
    ['far forward', 'once: "2026-06-01T13:00:00"', 300 * DAY, []],
    ['back', 'cron: "15 12 * * *"', -HOUR, []],
    ['back', 'when: "12:15"', -HOUR, []],
    ['back', 'cron: "15 * * * *"', -HOUR, ['Mon 12:15', 'Mon 13:15']],
    ['far back', 'cron: "0 13 * * *"', -7 * DAY, ['Mon 13:00']],
  ])('%s, with %s', async (_, keys, jump, expected) => {
    const { pass, setClock } = bench(job(keys));
    await pass(30 * MINUTE);
    setClock(jump);
    expect(await pass(2 * HOUR)).toEqual(expected);
  });
});

describe('faults', () => {
  it.each([
    ['job: [test.ping]', 'must be a dictionary, not a list'],
    ['job: {seconds: 1}', "needs the name of a 'function'"],
    [job('seconds: soon'), "'seconds' must be a number"],
    [job('when: 17:00'), 'unless it is quoted'],
    [job('when: February 30'), 'not a date or a time'],
    [job('when: 5pm, cron: "* * * * *"'), 'only one of'],
    [job('cron: "61 * * * *"'), 'not a cron expression'],
    [job('cron: "0 0 31 2 *"'), 'no date fits it'],
    [job('once: tomorrow'), 'does not fit the format'],
    [job('hours: 1, range: {start: 10pm, end: 6am}'), 'must end after it starts'],
    [job('hours: 1, range: {start: 1pm}'), "'range:end'"],
    [job('hours: 1, splay: {start: 9, end: 1}'), "'splay' must not end"],
    [job('hours: 1, args: web'), "'args' must be a list"],
  ])('%s is reported once, and stops no other job', async (faulty, problem) => {
    const schedule = `${faulty}\nother: {function: test.true, days: 1}`;
    const { pass, runs, logged, status, configure } = bench(schedule);
    configure(schedule);
    await pass(HOUR);
    expect(runs.map(({ fun }) => fun)).toEqual(['test.true']);
    expect(logged).toEqual([expect.stringContaining("The scheduled job 'job' will not run")]);
    expect(status('_error')).toContain(problem);
  });

  it('warns of a key that has no effect', () => {
    expect(bench(job('minuts: 5')).logged).toEqual([expect.stringContaining("Did you mean 'minutes'?")]);
  });
});

it.each([
  ['hours: 1', '11:20:00', ['12:20', '13:20']],
  ['hours: 1, run_on_start: true', '11:20:00', ['12:20', '13:20']],
  ['hours: 1', '09:00:00', ['12:00', '13:00']],
  ['cron: "@hourly"', '11:00:00', ['12:00', '13:00']],
  ['cron: "@hourly"', '12:00:00', ['13:00']],
  ['when: 12pm', '08:00:00', ['12:00']],
])('takes %s over from a turn at %s', async (keys, time, expected) => {
  expect(await bench(job(keys), { lastTurn: `2026-06-01T${time}` }).pass(90 * MINUTE, '%H:%M')).toEqual(expected);
});
