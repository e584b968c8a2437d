import { FILE_COMMANDS } from '@brine/fileserver';
import { numberAt } from '@brine/values';
import type { Surroundings } from '../surroundings.ts';
import { Allowances } from './allowances.ts';
import { Lines } from './lines.ts';
import { startStopwatch } from './stopwatch.ts';

/** Milliseconds of the master's own thread. */
const LOOP_TIME = { burst: 1000, perSecond: 200 };
/** Decoded, a request can take 200 times its size. */
const WAITING_BYTES = { encrypted: 512 * 1024 * 1024, decoded: 4 * 1024 * 1024 };
const FILES_AT_ONCE = 2;
const EVENTS_AT_ONCE = 4;

/** Keeps any one minion from taking the master's thread, or all of its workers. */
export class Shares {
  private readonly scope: Surroundings;
  private readonly loopTime = new Allowances(LOOP_TIME);
  private readonly entrance: Lines;
  private readonly byCommand: ReadonlyMap<string, Lines>;

  constructor(scope: Surroundings) {
    this.scope = scope;
    const restMs = (id: string): number => this.loopTime.restMs(id);
    const lines = (name: string, atOnce: number, maxBytes = WAITING_BYTES.decoded): Lines =>
      new Lines({ name, atOnce, maxBytes, restMs }, scope.counters);
    const sharing = (shared: Lines, commands: string[]) => commands.map((command) => [command, shared] as const);
    const halfTheWorkers = Math.max(1, Math.floor((numberAt(scope.opts, 'worker_threads') ?? 5) / 2));
    this.entrance = lines('requests', Number.POSITIVE_INFINITY, WAITING_BYTES.encrypted);
    this.byCommand = new Map([
      ...sharing(lines('pillar requests', halfTheWorkers), ['_pillar', '_master_tops', '_ext_nodes']),
      ...sharing(lines('file requests', FILES_AT_ONCE), [...FILE_COMMANDS, '_file_recv', '_master_opts']),
      ...sharing(lines('events', EVENTS_AT_ONCE), ['_minion_event']),
    ]);
  }

  /** Holds a request back, still encrypted, while its minion has had more than its share of time. */
  enter<T>(id: string, bytes: number, work: () => Promise<T>): Promise<T> {
    return this.entrance.run(id, bytes, work);
  }

  /** Undefined for a command that needs no turn. */
  linesFor(command: string): Lines | undefined {
    return this.byCommand.get(command);
  }

  /** Charges a minion for some of the master's time. Only for requests that are proved to be its own. */
  charge(id: string, ms: number): void {
    const { counters, log } = this.scope;
    this.loopTime.spend(id, ms);
    if (this.loopTime.restMs(id) > 0 && counters.add('minions_slowed')) {
      log.warning(`Slowing ${id} down: its requests take more than their share of the master's time`);
    }
  }

  /** Runs `work`, and charges for what it does before it first waits. */
  metered<T>(id: string, work: () => T): T {
    const elapsedMs = startStopwatch();
    try {
      return work();
    } finally {
      this.charge(id, elapsedMs());
    }
  }
}
