import { appendFileSync, mkdirSync, renameSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { errorCode, errorMessage, type Logger, statIfExists } from '@brine/host';
import { asBuffer, type Dict, dict, dictAt, listAt, numberAt, PyError, truthy, type Value } from '@brine/values';
import type { ReturnerName } from './catalog.ts';
import { dataOf, itemsOf } from './items.ts';
import type { Entry, Feed } from './shipment.ts';
import { SINKS } from './sinks/open.ts';
import { type HttpClient, type Reader, Rejection, type Sink, textOf, toJson } from './sinks/sink.ts';

/** After this long a worker reports how far it has come, so that a crash repeats little. */
const REPORT_AFTER_MS = 5000;
const MAX_REJECTED_FILE_BYTES = 16 * 1024 * 1024;

/** What a returner's worker does. */
export function returnerTasks(
  openSink: (address: Dict, log: Logger) => Sink | Promise<Sink>,
): Record<string, (argument: Value, daemon: { log: Logger }) => Promise<Value>> {
  const task =
    (run: (order: Dict, open: () => Promise<Sink>) => Promise<Value>) =>
    (argument: Value, { log }: { log: Logger }) => {
      const order = argument as Dict;
      return run(order, async () => openSink(order, log));
    };
  return {
    deliver: task((order, open) => new Delivery(order).run(open)),
    prune: task(async (order, open) => {
      const before = Date.now() - Math.round((numberAt(order, 'keepSeconds') ?? 0) * 1000);
      await withSink(open, (sink) => sink.prune?.(before, truthy(order.get('archive'))));
      return null;
    }),
    query: task((order, open) =>
      withSink(open, ({ reader }) =>
        (reader as Reader)[order.get('query') as keyof Reader](textOf(order, 'argument')),
      ).catch((error) => {
        throw new PyError('CommandExecutionError', describe(error));
      }),
    ),
  };
}

export async function openBuiltIn(address: Dict, httpRequest: HttpClient): Promise<Sink> {
  const id = textOf(address, 'id');
  return SINKS[address.get('name') as ReturnerName](address.get('settings') as Dict, {
    id,
    grains: dictAt(address, 'grains') ?? dict({ id, localhost: hostname() }),
    keepSeconds: numberAt(address, 'keepSeconds') ?? 0,
    network: address.get('network') as Dict,
    httpRequest,
  });
}

/** A connection lasts for one task: between tasks a worker is blocked, and could not keep one alive. */
async function withSink<T>(open: () => Promise<Sink>, use: (sink: Sink) => T): Promise<Awaited<T>> {
  const sink = await open();
  try {
    return await use(sink);
  } finally {
    // What was written stays written, however the connection ends.
    await Promise.allSettled([(async () => sink.close?.())()]);
  }
}

class Delivery {
  private readonly shipment: Dict;
  private readonly feed: Feed;
  private readonly deadline = performance.now() + REPORT_AFTER_MS;
  private readonly rejections: string[] = [];
  private done = 0;

  constructor(shipment: Dict) {
    this.shipment = shipment;
    this.feed = shipment.get('feed') as Feed;
  }

  async run(open: () => Promise<Sink>): Promise<Dict> {
    const rows = listAt(this.shipment, 'entries') as [string, number, Uint8Array][];
    const entries = rows.map(([tag, at, body]) => ({ tag, at, body: asBuffer(body) }));
    const fault = await withSink(open, async (sink) => {
      for (const batch of sink.takesBatches ? [entries] : entries.map((entry) => [entry])) await this.send(sink, batch);
    }).then(() => undefined, describe);
    return dict({ done: this.done, rejections: this.rejections, fault });
  }

  /** A rejected batch is halved until the entry at fault is alone. */
  private async send(sink: Sink, entries: readonly Entry[]): Promise<void> {
    if (this.done > 0 && performance.now() > this.deadline) return;
    try {
      await sink.write(entries.flatMap((entry) => itemsOf(entry, this.feed, textOf(this.shipment, 'id'))));
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      if (entries.length > 1) {
        const half = entries.length >> 1;
        await this.send(sink, entries.slice(0, half));
        return this.send(sink, entries.slice(half));
      }
      this.setAside(entries[0] as Entry, error.message);
    }
    this.done += entries.length;
  }

  private setAside(entry: Entry, reason: string): void {
    const path = join(textOf(this.shipment, 'cachedir'), 'rejected', `${textOf(this.shipment, 'name')}.jsonl`);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    if ((statIfExists(path)?.size ?? 0) > MAX_REJECTED_FILE_BYTES) renameSync(path, `${path}.1`);
    let data: Value;
    try {
      data = dataOf(entry, this.feed);
    } catch {
      data = entry.body.toString('base64');
    }
    appendFileSync(path, `${toJson(dict({ tag: entry.tag, reason, data }))}\n`, { mode: 0o600 });
    this.rejections.push(`${JSON.stringify(entry.tag.slice(0, 100))} (${reason}). It is kept in ${path}`);
  }
}

/** When every address of a host refuses, Node's error has a code and no message. */
function describe(error: unknown): string {
  return errorMessage(error) || (errorCode(error) ?? 'an unknown error');
}
