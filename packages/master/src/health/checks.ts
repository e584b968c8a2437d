import type { Queue } from '@brine/host';
import {
  type AlertName,
  type AlertSettings,
  checkDisks,
  checkPendingKeys,
  epochSeconds,
  type Finding,
  notIgnored,
  tell,
} from '@brine/runner';
import { compareText, type Dict, numberAt } from '@brine/values';
import { median } from './sampler.ts';
import type { Standing } from './standings.ts';

/** The master at one moment. */
export interface Snapshot {
  readonly opts: Dict;
  readonly minions: readonly Standing[];
  /** The members of its cluster that have fallen silent. */
  readonly mastersDown: readonly string[];
  /** Since when each minion has differed from its highstate, or could not plan it. Undefined if the store is away. */
  readonly drifted: Dict | undefined;
  readonly queues: readonly Queue[];
  /** Undefined until the first sample has been pinged. */
  readonly pings: readonly number[] | undefined;
  /** A crowd has connected, and the master has not yet asked them all who they are. */
  readonly isGreeting: boolean;
  /** By how much each counter has grown since the snapshot before. */
  readonly growth: ReadonlyMap<string, number>;
  failingStates(standing: Standing): number;
  /** The items of the open alert of this name. */
  reported(name: AlertName): ReadonlySet<string>;
}

type Found = Omit<Finding, 'name'>;

interface Check<Name extends AlertName> {
  /** `after` applies to each minion or key, and the check has seen to it. */
  readonly timesItself?: true;
  /** Not about one master, so that in a cluster only one of them looks. */
  readonly isAboutFleet?: true;
  /** Undefined when it is too soon after the start to tell. */
  find(snapshot: Snapshot, settings: AlertSettings[Name]): Found[] | undefined;
}

/** With fewer minions than this down, no share of the fleet makes it an outage. */
const FEWEST_FOR_OUTAGE = 2;
/** Bounded, so that connections which never stop coming cannot hide a minion that is down. */
const CROWD_GRACE_SECONDS = 600;

const seconds = (ms = 0): number => Math.round(ms / 1000);

export const CHECKS: { readonly [Name in AlertName]: Check<Name> } = {
  minions_down: {
    isAboutFleet: true,
    timesItself: true,
    find({ minions, reported, isGreeting }, { after, count, critical_percent, ignore }) {
      const [before, known, matters] = [
        performance.now() - (after + (isGreeting ? CROWD_GRACE_SECONDS : 0)) * 1000,
        reported('minions_down'),
        notIgnored(ignore),
      ];
      const watched = minions.filter(({ id }) => matters(id));
      // After a restart everyone has `after` in which to return, but for those that were down already.
      const items = watched.flatMap(({ id, downSince }) =>
        downSince !== undefined && (downSince <= before || known.has(id)) ? [id] : [],
      );
      if (items.length < Math.max(1, count)) return [];
      const isOutage = items.length >= FEWEST_FOR_OUTAGE && 100 * items.length > critical_percent * watched.length;
      const remedy =
        'On the host, run `systemctl status salt-minion` and read its log; check that it can reach both ports of the master. ' +
        'For a host that is gone for good, run `salt-key -d ID`.';
      return [
        {
          severity: isOutage ? 'critical' : undefined,
          summary: tell(items, 'minion is down', 'minions are down'),
          remedy,
          items,
        },
      ];
    },
  },

  masters_down: {
    isAboutFleet: true,
    find({ mastersDown }, { ignore }) {
      const items = mastersDown.filter(notIgnored(ignore));
      if (items.length === 0) return [];
      const remedy =
        'On the host, run `systemctl status salt-master` and read its log; check that it can reach PostgreSQL. ' +
        'For a master that is gone for good, run `salt-run cluster.forget ID`.';
      return [{ summary: tell(items, 'master is down', 'masters are down'), remedy, items }];
    },
  },

  keys_pending: {
    isAboutFleet: true,
    timesItself: true,
    find: ({ opts }, settings) => checkPendingKeys(opts, settings),
  },

  states_failing: {
    isAboutFleet: true,
    find({ minions, failingStates }, { count, ignore }) {
      const items = minions
        .flatMap((standing) => (failingStates(standing) > 0 ? [standing.id] : []))
        .filter(notIgnored(ignore));
      if (items.length < Math.max(1, count)) return [];
      const remedy = 'Run `salt-run jobs.failures` to see which states and why. Mend them, and apply them again.';
      return [{ summary: tell(items, 'minion has failing states', 'minions have failing states'), remedy, items }];
    },
  },

  minions_drifted: {
    isAboutFleet: true,
    timesItself: true,
    find({ drifted, reported }, { after, ignore }) {
      if (!drifted) return undefined;
      const [before, known] = [epochSeconds() - after, reported('minions_drifted')];
      const items = [...(drifted as Iterable<[string, Dict]>)]
        .flatMap(([id, record]) => ((numberAt(record, 'since') ?? 0) <= before || known.has(id) ? [id] : []))
        .filter(notIgnored(ignore))
        .sort(compareText);
      if (items.length === 0) return [];
      const summary = tell(
        items,
        'minion differs from its highstate, or cannot plan it',
        'minions differ from their highstate, or cannot plan it',
      );
      const remedy =
        'Run `salt-run drift.report`. `salt ID state.plan` shows the differences, and `salt ID state.apply` ends them.';
      return [{ summary, remedy, items }];
    },
  },

  slow_pings: {
    find({ pings }, settings) {
      if (!pings) return undefined;
      const typical = median(pings) ?? 0;
      if (typical <= settings.seconds) return [];
      const remedy =
        "Check the master's load and the network between it and the minions. `salt-run health.series` shows when it began.";
      return [{ summary: `The median of ${pings.length} sampled pings took ${typical.toFixed(2)} s`, remedy }];
    },
  },

  workers_saturated: {
    find: ({ queues, growth }, settings) =>
      queues.flatMap(({ kind, name, waiting, oldestMs = 0 }) => {
        const refused = (growth.get(`${name}_tasks_refused`) ?? 0) + (growth.get(`${name}_calls_refused`) ?? 0);
        if (kind !== 'workers' || (refused === 0 && (waiting === 0 || oldestMs < settings.seconds * 1000))) return [];
        const summary = `The ${name} workers are all busy. Waiting tasks: ${waiting}, the first for ${seconds(oldestMs)} s`;
        return [
          {
            subject: name,
            summary,
            remedy: WORKER_REMEDIES.get(name) ?? "Check the master's load, its disks and its log.",
          },
        ];
      }),
  },

  returner_lag: {
    find: ({ queues }, settings) =>
      queues.flatMap(({ kind, name, waiting, oldestMs = 0, fault }) => {
        if (kind !== 'returner' || waiting === 0 || oldestMs < settings.seconds * 1000) return [];
        const summary = `The returner ${name} is ${seconds(oldestMs)} s behind. Waiting entries: ${waiting}${fault ? `. It says: ${fault}` : ''}`;
        const remedy =
          'Check its server. Nothing is lost until the entries pass returner_log_max_bytes or returner_log_max_age.';
        return [{ subject: name, summary, remedy }];
      }),
  },

  returner_loss: {
    find: ({ growth }) =>
      [...growth].flatMap(([counter, count]): Found[] => {
        if (counter === 'events_not_logged') {
          return [
            {
              summary: `Events that could not be stored for the returners: ${count}`,
              remedy: "Check the master's store and its log.",
            },
          ];
        }
        const [, subject, fate] = /^returner_(.+)_(dropped|rejected)$/.exec(counter) ?? [];
        const remedy =
          fate === 'dropped'
            ? 'Bring its server back, or raise returner_log_max_bytes and returner_log_max_age.'
            : "The master's log says what its server would not take.";
        return subject
          ? [
              {
                subject,
                summary: `Entries that the returner ${subject} will never get, as they were ${fate}: ${count}`,
                remedy,
              },
            ]
          : [];
      }),
  },

  reactor_backlog: {
    find({ queues, growth }, { events }) {
      const { waiting = 0, busy = 0 } = queues.find(({ kind }) => kind === 'reactor') ?? {};
      const dropped = growth.get('reactor_events_dropped') ?? 0;
      if (dropped === 0 && waiting + busy < Math.max(1, events)) return [];
      const summary = `The reactor is behind. Events unanswered: ${waiting + busy}${dropped > 0 ? `; dropped: ${dropped}` : ''}`;
      const remedy =
        'Look for a flood of events with `salt-run state.event`, and tame it with reactor_limits. For slow templates, raise reactor_worker_threads.';
      return [{ severity: dropped > 0 ? 'critical' : undefined, summary, remedy }];
    },
  },

  low_disk: { find: ({ opts }, settings) => checkDisks(opts, settings) },

  clock_skew: {
    find({ minions, pings }, settings) {
      const matters = notIgnored(settings.ignore);
      const off = minions.filter(
        ({ id, skew, downSince }) => Math.abs(skew) > settings.seconds && downSince === undefined && matters(id),
      );
      // Until the first sample, minions may still be reconnecting.
      if (!pings) return undefined;
      if (off.length === 0) return [];
      const shown = off.map(({ id, skew }) => `${id} (${Math.abs(skew)} s ${skew > 0 ? 'ahead' : 'behind'})`);
      const summary = tell(
        shown,
        "minion's clock differs from the master's",
        "minions' clocks differ from the master's",
      );
      const remedy =
        'Check time synchronisation there with `timedatectl`. If most minions are listed, check the master.';
      return [{ summary, remedy, items: off.map(({ id }) => id) }];
    },
  },
};

export function isAboutFleet(name: string): boolean {
  return Object.hasOwn(CHECKS, name) && CHECKS[name as AlertName].isAboutFleet === true;
}

const WORKER_REMEDIES = new Map([
  ['pillar', 'Raise worker_threads, find what makes pillar slow to compile, or spread the work with `salt --batch`.'],
  ['runner', 'Run `salt-run jobs.master` to see which runners are at work. Reactors may be starting too many.'],
  ['file', 'Check the disks of file_roots, or spread the work with `salt --batch`.'],
]);
