import { asBuffer, Dict, dict, dumpJson, Float, PyObject, PySet, sequenceItems, str, type Value } from '@brine/values';

/** An event, a minion's result, or the job that was published. `at` is when it happened, in milliseconds. */
export interface Item {
  readonly kind: 'event' | 'return' | 'load';
  readonly tag: string;
  readonly data: Dict;
  readonly at: number;
}

/** The library's HTTP client, which the worker hands in. It blocks, and takes its proxy and limits from `opts`. */
export type HttpClient = (
  opts: Dict,
  request: { url: string; method: string; headers: Record<string, string>; body: string; followRedirects: boolean },
) => { readonly status: number };

/** The daemon that an item comes from. */
export interface Origin {
  readonly id: string;
  readonly keepSeconds: number;
  readonly grains: Dict;
  /** Its options for proxies and certificates. */
  readonly network: Dict;
  readonly httpRequest: HttpClient;
}

/** Reads back what a job cache holds, for the `ret` module and the `jobs` runner. */
export interface Reader {
  get_jid(jid: string): Promise<Dict>;
  /** Empty for an unknown job. */
  get_load(jid: string): Promise<Dict>;
  get_fun(fun: string): Promise<Dict>;
  /** Each job's load. */
  get_jids(): Promise<Dict>;
  get_minions(): Promise<string[]>;
}

/** An open connection to a returner's server. */
export interface Sink {
  /** Whether `write` takes many items, and stores all or none. Otherwise it is given one at a time. */
  readonly takesBatches: boolean;
  write(items: readonly Item[]): Promise<void>;
  /** Removes what is older than `before`, copying it to archive tables first if asked. */
  prune?(before: number, archive: boolean): Promise<void>;
  readonly reader?: Reader;
  close?(): unknown;
}

export type OpenSink = (settings: Dict, origin: Origin) => Sink | Promise<Sink>;

/** The fault is in the data, so trying again cannot help. Any other error is taken for an outage. */
export class Rejection extends Error {}

export function textOf(source: Dict, key: string): string {
  return str(source.get(key) ?? '');
}

/** An item as one document: a result as it is, and an event with its tag. */
export function wholeOf({ kind, tag, data }: Item): Dict {
  return kind === 'event' ? dict({ data, tag }) : data;
}

/** JSON as Salt writes it. What JSON lacks, such as bytes or NaN, becomes text. `clean` is applied to each string. */
export function toJson(value: Value, clean: (text: string) => string = (text) => text): string {
  const plain = (item: Value): Value => {
    if (typeof item === 'string') return clean(item);
    if (item instanceof Uint8Array) return clean(asBuffer(item).toString());
    if (item instanceof Float) return Number.isFinite(item.value) ? item : String(item.value);
    if (item instanceof Dict) return new Dict([...item].map(([key, member]) => [plainKey(key), plain(member)]));
    if (item instanceof PyObject) return plain(item.plain() ?? item.str());
    return (item instanceof PySet ? [...item] : sequenceItems(item))?.map(plain) ?? item;
  };
  const plainKey = (key: Value): Value => (sequenceItems(key) ? clean(str(key)) : plain(key));
  return dumpJson(plain(value), { ensureAscii: false });
}
