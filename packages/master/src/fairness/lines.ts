import type { Counters } from '@brine/host';
import { Refusal } from '../requests/refusal.ts';

/** For one minion, in one kind of line. One more request is refused. */
const MAX_WAITING = 1000;

export interface LineRules {
  /** Names the requests in a refusal. */
  readonly name: string;
  /** Requests of one minion that are served at the same time. */
  readonly atOnce: number;
  /** What one minion's waiting requests may come to. A single request may be larger. */
  readonly maxBytes: number;
  /** How long a minion's next request must wait in any case. */
  restMs?(id: string): number;
}

interface Line {
  readonly waiting: { bytes: number; start(): void }[];
  bytes: number;
  running: number;
  timer?: NodeJS.Timeout | undefined;
}

/** A line for each minion, so that one which asks for much waits behind itself, and holds up nobody else. */
export class Lines {
  private readonly rules: LineRules;
  private readonly counters: Counters;
  private readonly byId = new Map<string, Line>();

  constructor(rules: LineRules, counters: Counters) {
    this.rules = rules;
    this.counters = counters;
  }

  /** Runs `work` in the minion's turn, at once if it can. `bytes` is what the request holds while it waits. */
  run<T>(id: string, bytes: number, work: () => Promise<T>): Promise<T> {
    const line = this.byId.get(id) ?? { waiting: [], bytes: 0, running: 0 };
    this.byId.set(id, line);
    const count = line.waiting.length;
    if (count >= MAX_WAITING || (count > 0 && line.bytes + bytes > this.rules.maxBytes)) {
      this.counters.add('requests_over_share');
      return Promise.reject(new Refusal(`${id} has too many ${this.rules.name} waiting`));
    }
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        line.running--;
        this.advance(id, line);
      };
      const start = (): void => void new Promise<T>((settle) => settle(work())).then(resolve, reject).finally(leave);
      line.waiting.push({ bytes, start });
      line.bytes += bytes;
      this.advance(id, line);
    });
  }

  private advance(id: string, line: Line): void {
    while (!line.timer && line.running < this.rules.atOnce) {
      const [next] = line.waiting;
      if (!next) break;
      const restMs = this.rules.restMs?.(id) ?? 0;
      if (restMs > 0) {
        const resume = (): void => {
          line.timer = undefined;
          this.advance(id, line);
        };
        line.timer = setTimeout(resume, restMs).unref();
        return;
      }
      line.waiting.shift();
      line.bytes -= next.bytes;
      line.running++;
      next.start();
    }
    if (line.running === 0 && line.waiting.length === 0) this.byId.delete(id);
  }
}
