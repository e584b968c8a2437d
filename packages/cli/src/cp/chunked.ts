import { gzipSync } from 'node:zlib';
import { type JobTarget, type LocalClient, noResponse } from '@brine/client';
import { Dict, dict, dictAt, type Fields, numberAt, truthy, type Value } from '@brine/values';
import { type Entry, readChunks } from './sources.ts';

/** Sends files one piece to a job. A minion that misses a piece gets no later one, which would corrupt its copy. */
export class ChunkedCopy {
  /** For each minion and destination: True, or what went wrong. */
  private readonly results = new Dict();
  private readonly client: LocalClient;
  private readonly target: JobTarget;
  private readonly opts: Dict;
  /** The minions that have answered every job so far. Undefined before the first. */
  private responsive: Set<string> | undefined;

  constructor(client: LocalClient, target: JobTarget, opts: Dict) {
    this.client = client;
    this.target = target;
    this.opts = opts;
  }

  async send(entries: readonly Entry[]): Promise<Dict> {
    for (const entry of entries) {
      for (const id of this.results.keys()) this.record(id, entry.destination, noResponse(''));
      let receivers = this.responsive && [...this.responsive];
      for (const piece of this.pieces(entry)) {
        if (receivers?.length === 0) break;
        receivers = await this.sendPiece(receivers, entry.destination, piece);
      }
    }
    return this.results;
  }

  private *pieces({ source, mode }: Entry): Generator<Fields> {
    if (mode === undefined) return yield { chunk: null };
    const compressed = truthy(this.opts.get('gzip') ?? true);
    let append = false;
    for (const bytes of readChunks(source, numberAt(this.opts, 'salt_cp_chunk_size') ?? 98304)) {
      yield { chunk: (compressed ? gzipSync(bytes) : bytes).toString('base64'), append, compressed, mode };
      append = true;
    }
  }

  /** Gives the minions that stored the piece. */
  private async sendPiece(receivers: string[] | undefined, dest: string, piece: Fields): Promise<string[]> {
    const target = receivers ? { tgt: receivers, tgtType: 'list' } : this.target;
    // By name, since a minion would read base64 such as `aGk=` as a keyword argument.
    const arg = [dict({ __kwarg__: true, dest, ...piece })];
    const outcomes = await this.client.run({ ...target, fun: 'cp.recv_chunked', arg });
    this.responsive ??= new Set(outcomes.map(({ id }) => id));
    for (const id of receivers ?? []) this.record(id, dest, noResponse(''));
    for (const outcome of outcomes) {
      if (outcome.kind === 'silent') this.responsive.delete(outcome.id);
      this.record(outcome.id, dest, outcome.kind === 'silent' ? noResponse(outcome.jid) : outcome.value);
    }
    return outcomes.filter((outcome) => outcome.kind === 'returned' && outcome.value === true).map(({ id }) => id);
  }

  private record(id: Value, destination: string, result: Value): void {
    this.results.set(id, (dictAt(this.results, id) ?? new Dict()).set(destination, result));
  }
}
