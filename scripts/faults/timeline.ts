import type { Entry } from './history.ts';

/** An entry with its place in the history. */
export type Placed<Type extends Entry['type']> = Extract<Entry, { type: Type }> & { readonly at: number };

/** A history, indexed by type and by job. */
export class Timeline {
  private readonly index = new Map<string, unknown[]>();

  constructor(entries: readonly Entry[]) {
    const jobs = new Map(
      entries.flatMap((entry) => ('jid' in entry && 'job' in entry ? [[entry.jid, entry.job]] : [])),
    );
    for (const [at, entry] of entries.entries()) {
      const job = 'job' in entry ? entry.job : 'jid' in entry && jobs.get(entry.jid);
      for (const key of [entry.type, `${entry.type} ${job}`]) {
        if (!this.index.has(key)) this.index.set(key, []);
        this.index.get(key)?.push({ ...entry, at });
      }
    }
  }

  all<Type extends Entry['type']>(type: Type, job?: string): Placed<Type>[] {
    return (this.index.get(job ? `${type} ${job}` : type) ?? []) as Placed<Type>[];
  }
}
