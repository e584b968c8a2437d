import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Counters, Logger } from '@brine/host';
import { HEALTH_DOCUMENTS, readHealthSettings } from '@brine/runner';
import { openStore } from '@brine/store';
import { Dict, dict } from '@brine/values';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Alerts } from '../src/health/alerts.ts';
import { Judge } from '../src/health/judge.ts';
import { recordRun } from '../src/health/state-history.ts';
import { callsOf, stateRunOf } from '../src/health/state-runs.ts';
import { readMetricsSettings } from '../src/metrics/settings.ts';

const log = new Logger(() => {});

async function scratchDocuments() {
  const cachedir = mkdtempSync(join(tmpdir(), 'health-'));
  const store = await openStore(dict({ cachedir }));
  onTestFinished(() => {
    store.close();
    rmSync(cachedir, { recursive: true });
  });
  return store.documents;
}

describe('alerts', () => {
  /** A master as far as alerts go. `at` judges it at a second of its life, and gives what that announced. */
  async function start(documents, chosen = {}) {
    vi.useFakeTimers({ toFake: ['performance'] });
    onTestFinished(() => vi.useRealTimers());
    const [fired, counters, began] = [[], new Counters(), performance.now()];
    const opts = dict({ health: { alerts: { low_disk: false, keys_pending: false, ...chosen } } });
    const bus = {
      fire: (tag, data) => fired.push(`${tag.slice('brine/alert/'.length)} ${data.get('new') ?? ''}`.trim()),
    };
    const alerts = await Alerts.load({ opts, log, counters, bus }, documents);
    const judge = new Judge(alerts, readHealthSettings(opts).alerts, log);
    const at = (second, { down = {}, ...seen } = {}) => {
      vi.advanceTimersByTime(began + second * 1000 - performance.now());
      const minions = ['a', 'b', 'c'].map((id) => ({
        id,
        skew: 0,
        downSince: id in down ? began + down[id] * 1000 : undefined,
      }));
      const reported = (name) => new Set(alerts.find(name)?.items);
      judge.judge({
        opts,
        minions,
        queues: [],
        pings: [],
        growth: new Map(),
        failingStates: () => 0,
        reported,
        ...seen,
      });
      return fired.splice(0);
    };
    return { alerts, counters, at, stored: () => documents.put('flush', '', 0) };
  }

  test('a minion has its time in which to return, and one that is down does not hide the next', async () => {
    const { at, alerts } = await start(await scratchDocuments());
    expect(at(119, { down: { a: 0 } })).toEqual([]);
    expect(at(120, { down: { a: 0, b: 100 } })).toEqual(['minions_down/firing a']);
    expect([at(130, { down: { a: 0, b: 100 } }), alerts.find('minions_down').severity]).toEqual([[], 'warning']);
    expect(at(220, { down: { a: 0, b: 100 } })).toEqual(['minions_down/firing b']);
    expect(alerts.find('minions_down').severity).toBe('critical');
    expect([at(230, { down: { b: 100 } }), at(240)]).toEqual([[], ['minions_down/resolved']]);
  });

  test('a crowd that the master has yet to greet is not down, for a while', async () => {
    const { at } = await start(await scratchDocuments());
    const seen = { down: { a: 0 }, isGreeting: true };
    expect([at(719, seen), at(720, seen)]).toEqual([[], ['minions_down/firing a']]);
  });

  test('a finding must last without a break', async () => {
    const { at } = await start(await scratchDocuments());
    const slow = { pings: [3] };
    expect([at(0, slow), at(60), at(70, slow), at(159, slow)].flat()).toEqual([]);
    expect(at(160, slow)).toEqual(['slow_pings/firing']);
  });

  test.each(['returner_pgjsonb_dropped', 'returner_pgjsonb_rejected', 'events_not_logged'])(
    'a loss (%s) stays open for a while after the last',
    async (counter) => {
      const { at } = await start(await scratchDocuments());
      const growth = new Map([[counter, 3]]);
      expect([at(0, { growth }), at(500, { growth }), at(1399), at(1400)]).toEqual([
        ['returner_loss/firing'],
        [],
        [],
        ['returner_loss/resolved'],
      ]);
    },
  );

  test('a restart repeats nothing, resolves nothing early, and ends what is no longer watched', async () => {
    const documents = await scratchDocuments();
    const first = await start(documents, { slow_pings: { after: 0 } });
    first.at(120, { down: { a: 0 }, pings: [3], failingStates: () => 1 });
    for (const subject of ['kept', 'gone']) first.alerts.raise({ name: 'git', subject, summary: '', remedy: '' });
    await first.stored();
    const { at, alerts } = await start(documents, { states_failing: false });
    expect(at(1, { down: { a: 0, b: 0, c: 0 }, pings: undefined })).toEqual(['states_failing/resolved']);
    alerts.raise({ name: 'git', subject: 'kept', summary: '', remedy: '' });
    alerts.resolveInherited((name) => name !== 'git');
    expect(at(60)).toEqual(['git/resolved', 'minions_down/resolved', 'slow_pings/resolved']);
    expect(alerts.open().map(({ subject }) => subject)).toEqual(['kept']);
  });

  test('open alerts have a bound', async () => {
    const { alerts, counters } = await start(await scratchDocuments());
    for (let n = 0; n <= 1000; n++) alerts.raise({ name: 'x', subject: `${n}`, summary: '', remedy: '' });
    expect([alerts.open().length, counters.get('alerts_dropped')]).toEqual([1000, 1]);
  });
});

describe('state history', () => {
  const results = (states) =>
    new Dict(
      Object.entries(states).map(([id, result]) => [`test_|-${id}_|-${id}_|-nop`, dict({ result, comment: id })]),
    );
  const runOf = (fun, fun_args, value, retcode = 2) =>
    stateRunOf(callsOf(dict({ fun, fun_args, return: value, retcode }))[0]);

  /** Each run is a second after the one before. Gives each failure as `comment open lastPassed`. */
  async function replay(...runs) {
    const documents = await scratchDocuments();
    for (const [index, [args, states, fun = 'state.apply']] of runs.entries()) {
      const run = runOf(fun, args, Array.isArray(states) ? states : results(states));
      await recordRun(documents, 'm', run, { jid: '', time: index + 1, isScheduled: false });
    }
    const failures = await documents.get(HEALTH_DOCUMENTS.failures, 'm');
    return failures.map(({ comment, isOpen, lastPassed }) => `${comment} ${isOpen ? 'open' : 'closed'} ${lastPassed}`);
  }

  test.each([
    [
      'a new state never passed',
      [
        [[], { a: true }],
        [[], { a: false, b: false }],
      ],
      ['a open 1', 'b open null'],
    ],
    [
      'a pass in any run closes it',
      [
        [[], { a: false }],
        [['web'], { a: true }],
      ],
      ['a closed 2'],
    ],
    [
      'so does leaving the highstate',
      [
        [[], { a: false }],
        [[], { b: true }],
      ],
      ['a closed null'],
    ],
    [
      'another run does not',
      [
        [['web'], { a: false }],
        [[], { b: true }],
      ],
      ['a open null'],
    ],
    [
      'nor does another single state',
      [
        [['test.nop'], { a: false }, 'state.single'],
        [['test.nop'], { b: true }, 'state.single'],
      ],
      ['a open null'],
    ],
    [
      'nor a run that does not compile',
      [
        [[], { a: false }],
        [[], ['bad']],
      ],
      ['bad open 1', 'a open null'],
    ],
    [
      'a run that compiles closes one that did not',
      [
        [[], ['bad']],
        [[], { a: true }],
      ],
      ['bad closed 2'],
    ],
    ['a mistyped SLS is history at once', [[['wbe'], ['No matching sls']]], ['No matching sls closed null']],
  ])('%s', async (_, runs, expected) => {
    expect(await replay(...runs)).toEqual(expected);
  });

  test("a minion's failures have a bound", async () => {
    const many = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`s${n}`, false]));
    expect(await replay([[], many])).toHaveLength(50);
  });

  test.each([
    [[], 'highstate'],
    [['pillar={"a": 1}'], 'highstate'],
    [[{ __kwarg__: true, mods: ['a', 'b'] }], 'a,b'],
    [['web', 'test=False'], 'web'],
    [['web', 'test=True'], undefined],
    [[{ __kwarg__: true, test: true }], undefined],
  ])('state.apply %j is a run of %s', (args, scope) => {
    expect(runOf('state.apply', args, results({ a: false }))?.scope).toBe(scope);
  });

  test('a run that gave way to another is none', () => {
    expect(runOf('state.apply', [], ['The function "state.apply" is running as PID 7'], 1)).toBeUndefined();
  });
});

test('a number may be quoted', () => {
  expect(readHealthSettings(dict({ health: { ping_interval: '1.5' } })).ping_interval).toBe(1.5);
});

test.each([
  [{ health: { ping_interval: 0 } }, "'health.ping_interval' must be above 0"],
  [
    { health: { alerts: { minion_down: false } } },
    "'health.alerts.minion_down' is not an option. Did you mean 'minions_down'?",
  ],
  [{ health: { alerts: { slow_pings: { seconds: '2s' } } } }, "'health.alerts.slow_pings.seconds' must be a number"],
  [{ health: { alerts: { low_disk: { severity: 'page' } } } }, 'must be warning or critical'],
  [{ health: { alerts: { low_disk: 5 } } }, "'health.alerts.low_disk' must be a mapping"],
  [{ metrics: { enabled: true } }, "'metrics.exporter' cannot be 'otlp-http'"],
  [{ metrics: { enabled: true, exporter: 'prometheus', prometheus: { port: 0 } } }, 'must be a port'],
])('the options %j are refused', (options, message) => {
  expect(() => [readHealthSettings(dict(options)), readMetricsSettings(dict(options), log)]).toThrow(message);
});
