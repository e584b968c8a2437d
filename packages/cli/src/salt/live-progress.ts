import { askDaemon } from '@brine/events';
import { compareText, Dict, dict, numberAt, textAt, visible } from '@brine/values';
import { showStatus } from '../command/streams.ts';

const REDRAW_MS = 500;
const MAX_ROWS = 10;
const MAX_ID_WIDTH = 32;

/** Shows, below the output, the state that each minion is at. A master that cannot tell is simply not heard from. */
export class LiveProgress {
  private readonly opts: Dict;
  private readonly waiting = new Set<string>();
  private returned = 0;
  private jid = '';
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(opts: Dict) {
    this.opts = opts;
    process.once('exit', () => this.stop());
  }

  /** For a job, and for each of its batches. */
  expect(jid: string, minions: readonly string[]): void {
    this.jid = jid;
    for (const id of minions) this.waiting.add(id);
    this.timer ??= setTimeout(() => this.redraw(), REDRAW_MS);
  }

  settle(id: string): void {
    if (this.waiting.delete(id)) this.returned++;
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
    showStatus([]);
  }

  private async redraw(): Promise<void> {
    const question = dict({ jid: this.jid, waiting: this.waiting.size });
    const board = await askDaemon(this.opts, 'progress.watch', question).catch(() => undefined);
    if (this.isStopped) return;
    const { columns, rows } = process.stderr;
    const lines = this.describe(board instanceof Dict ? board : new Dict(), Math.min(MAX_ROWS, (rows || 24) - 3));
    showStatus(lines.map((line) => line.slice(0, (columns || 80) - 1)));
    this.timer = setTimeout(() => this.redraw(), REDRAW_MS);
  }

  /** Those with most left to do come first, since the job waits for them. */
  private describe(board: Dict, room: number): string[] {
    const running = [...(board as Iterable<[string, Dict]>)]
      .filter(([id]) => this.waiting.has(id))
      .map(([id, at]) => ({
        id: visible(id),
        done: numberAt(at, 'done') ?? 0,
        total: numberAt(at, 'total') ?? 0,
        state: textAt(at, 'state') ?? '',
      }))
      .sort((a, b) => b.total - b.done - (a.total - a.done) || compareText(a.id, b.id))
      .slice(0, Math.max(0, room));
    const width = Math.min(MAX_ID_WIDTH, Math.max(0, ...running.map(({ id }) => id.length)));
    const others = this.waiting.size - running.length;
    return [
      ...running.map(({ id, done, total, state }) => `${id.padEnd(width)}  [${done}/${total}]  ${visible(state)}`),
      `${this.returned} of ${this.returned + this.waiting.size} returned${running.length > 0 && others > 0 ? `; ${others} more under way` : ''}`,
    ];
  }
}
