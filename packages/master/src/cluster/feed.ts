import { randomUUID } from 'node:crypto';
import { errorMessage } from '@brine/host';
import type { FeedHead, FeedRow, FeedTable } from '@brine/store';
import { pack, unpack, type Value } from '@brine/values';
import type { Surroundings } from '../surroundings.ts';
import { Batches } from './batches.ts';
import { ClusterClock } from './clock.ts';
import { MAX_ROW_MESSAGES, Outbox } from './outbox.ts';
import type { ClusterSecrets } from './secrets.ts';

const FORMAT = 1;
const REMEMBERED_RUNS = 1000;

export interface Message {
  readonly kind: string;
  readonly body: Value;
  /** The run of the member that sent it. */
  readonly from: string;
  /** The same on every member, and higher than that of any earlier message. */
  readonly serial: number;
}

/** A part of the master that the feed keeps up to date. If a step rejects, it is tried again. */
export interface Follower {
  /** Reads afresh all that it follows: at the start, and when the feed has gone on without this member. */
  restart?(head: FeedHead): Promise<void> | void;
  /** Reads from the database what these rows refer to, before any of them is handed on. */
  prepare?(rows: readonly FeedRow[], messages: readonly Message[]): Promise<void>;
  onRow?(row: FeedRow): void;
}

type Scope = Pick<Surroundings, 'log' | 'counters'>;

/** Hands every member, the sender too, every message once and in the same order. */
export class Feed {
  /** Tells this start of this master from any other. */
  readonly run = randomUUID();
  readonly clock = new ClusterClock();
  readonly outbox: Outbox;
  /** Whether the latest try to catch up has succeeded. */
  isReadable = false;
  private readonly scope: Scope;
  private readonly table: FeedTable;
  private readonly secrets: ClusterSecrets;
  private readonly reads: Batches<void, void>;
  private readonly followers: Follower[] = [];
  private readonly handlers = new Map<string, (message: Message) => void>();
  /** The number of each run's latest row. */
  private readonly heard = new Map<string, number>();
  private cursor: number | undefined;

  constructor(scope: Scope, table: FeedTable, secrets: ClusterSecrets) {
    this.scope = scope;
    this.table = table;
    this.secrets = secrets;
    const read = async (): Promise<void> => {
      await this.readToEnd().catch((error) => {
        this.isReadable = false;
        throw error;
      });
      this.isReadable = true;
    };
    this.reads = new Batches(scope.counters, read, Number.POSITIVE_INFINITY);
    this.outbox = new Outbox(scope.counters, (number, messages) =>
      table.append(secrets.seal(pack([FORMAT, this.run, number, messages], 'exact'))),
    );
  }

  follow(follower: Follower): void {
    this.followers.push(follower);
  }

  /** Messages of a kind that nobody handles are passed over: a newer member may send such. */
  on(kind: string, handler: (message: Message) => void): void {
    this.handlers.set(kind, handler);
  }

  send(kind: string, body: Value): void {
    this.outbox.add(pack([kind, body], 'exact'));
  }

  /** Lets the first followers read what there is. Nothing is handed on until `catchUp` is called. */
  async begin(): Promise<void> {
    this.cursor = await this.restart();
  }

  /** Resolves once all that was committed before this call has been handed on. */
  catchUp(): Promise<void> {
    return this.reads.add();
  }

  private async readToEnd(): Promise<void> {
    let goal: number | undefined;
    while (this.cursor === undefined || goal === undefined || this.cursor < goal) {
      this.cursor ??= await this.restart();
      const askedAt = performance.now();
      const { rows, newest, now } = await this.table.read(this.cursor);
      this.clock.note(now, askedAt);
      if (followOn(this.cursor, rows, newest)) {
        goal = Math.min(goal ?? newest, newest);
        await this.handOn(rows);
      } else {
        this.scope.counters.add('cluster_feed_gaps');
        this.scope.log.warning('This master has missed events of the cluster, and reads its keys and data afresh');
        this.cursor = undefined;
      }
    }
  }

  private async restart(): Promise<number> {
    const head = await this.table.head();
    for (const follower of this.followers) await follower.restart?.(head);
    return head.seq;
  }

  private async handOn(rows: readonly FeedRow[]): Promise<void> {
    if (rows.length === 0) return;
    const opened = rows.map((row) => ({ row, ...this.open(row) }));
    const all = opened.flatMap(({ messages }) => messages);
    for (const follower of this.followers) await follower.prepare?.(rows, all);
    for (const { row, from, number, messages } of opened) {
      this.cursor = row.seq;
      for (const follower of this.followers) follower.onRow?.(row);
      if (messages.length > 0 && this.isNew(from, number)) for (const message of messages) this.handle(message);
    }
  }

  private open({ seq, messages: sealed }: FeedRow): { from: string; number: number; messages: Message[] } {
    const nothing = { from: '', number: 0, messages: [] };
    if (!sealed) return nothing;
    try {
      const [format, from, number, packed] = decode<[number, string, number, Uint8Array[]]>(this.secrets.open(sealed));
      if (format !== FORMAT) throw new Error(`its format is ${format}. Upgrade this master`);
      const messages = packed.map((bytes, index) => {
        const [kind, body] = decode<[string, Value]>(bytes);
        return { kind, body, from, serial: seq * MAX_ROW_MESSAGES + index };
      });
      return { from, number, messages };
    } catch (error) {
      this.complain(`Passed over row ${seq} of the cluster's feed: ${errorMessage(error)}`);
      return nothing;
    }
  }

  /** A member writes a row again if it cannot tell whether the first try was committed. */
  private isNew(run: string, number: number): boolean {
    if (number <= (this.heard.get(run) ?? 0)) return false;
    this.heard.delete(run);
    this.heard.set(run, number);
    const [oldest] = this.heard.keys();
    if (oldest && this.heard.size > REMEMBERED_RUNS) this.heard.delete(oldest);
    return true;
  }

  private handle(message: Message): void {
    try {
      this.handlers.get(message.kind)?.(message);
    } catch (error) {
      this.complain(`Cannot act on a message of the cluster (${message.kind}): ${errorMessage(error)}`);
    }
  }

  private complain(text: string): void {
    if (this.scope.counters.add('cluster_messages_failed')) this.scope.log.error(text);
  }
}

/** False if any row between the cursor and the last of these is missing. */
function followOn(cursor: number, rows: readonly FeedRow[], newest: number): boolean {
  if (rows.length === 0) return newest === cursor;
  return rows.every(({ previous }, index) => previous === (rows[index - 1]?.seq ?? cursor));
}

function decode<T extends Value>(bytes: Uint8Array): T {
  return unpack(bytes, { dialect: 'exact' }) as T;
}
