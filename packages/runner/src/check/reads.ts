import { randomUUID } from 'node:crypto';
import { Dict, deepCopy, PyError, type Value } from '@brine/values';
import { fingerprint } from './unknown.ts';

/** A top-level key of one of a minion's dicts, or with no key all of it. */
export interface Read {
  readonly source: string;
  readonly key: string | undefined;
  readonly id: string;
}

const BY_KEY: ReadonlySet<string | symbol> = new Set(['get', 'has', 'set']);

/** A deep copy that is made key by key, since few of the hundreds of grains and options are ever read. */
class LazyCopy {
  private original: Dict | undefined;
  private readonly own: Dict;

  constructor(original: Dict, own: Dict) {
    this.original = original;
    this.own = own;
    own.ordered = original.ordered;
  }

  /** The copy, complete as to this key or, without one, in full. */
  having(key: Value | undefined): Dict {
    const { original, own } = this;
    if (!original) return own;
    if (typeof key === 'string') {
      const value = own.has(key) ? undefined : original.get(key);
      return value === undefined ? own : own.set(key, deepCopy(value));
    }
    const sofar = [...own];
    own.clear();
    this.original = undefined;
    return own.update(deepCopy(original)).update(sofar);
  }
}

/**
 * One minion's grains, pillar and options, which tell what a rendering reads of them. Nothing gets past a proxy: any
 * use but a look-up of one key counts as reading the whole dict.
 */
export class WatchedData {
  /** Why what a read gives may not be what the minion has. */
  doubtAbout: (read: Read) => string | undefined = () => undefined;
  private readonly sources = new Map<string, LazyCopy>();
  private readonly proxies = new Map<Value | undefined, string>();
  private readonly prints = new Map<string, string>();
  private log: Map<string, [Read, string]> | undefined;

  /** Gives a copy of `original` with `own` over it. */
  watch(source: string, original: Dict, own = new Dict()): Dict {
    const copy = new LazyCopy(original, own);
    const note = (key: Value | undefined): void => {
      if (!this.log) return;
      const name = typeof key === 'string' ? key : undefined;
      const id = name === undefined ? source : `${source} ${name}`;
      if (this.log.has(id)) return;
      const read = { source, key: name, id };
      this.log.set(id, [read, this.printOf(read)]);
    };
    const proxy: Dict = new Proxy(own, {
      get(target, property) {
        if (!BY_KEY.has(property)) {
          note(undefined);
          return Reflect.get(copy.having(undefined), property);
        }
        return (key: Value, value: Value) => {
          note(key);
          const result = copy.having(key)[property as 'set'](key, value);
          return result === target ? proxy : result;
        };
      },
    });
    this.sources.set(source, copy);
    this.proxies.set(proxy, source);
    return proxy;
  }

  printOf(read: Read): string {
    let print = this.prints.get(read.id);
    if (print === undefined) {
      print = this.takePrint(read);
      this.prints.set(read.id, print);
    }
    return print;
  }

  /** Gives what `action` read, in order, as it was then; and whether it changed any of that. */
  record(action: () => void): { reads: [Read, string][]; hasChanged: boolean } {
    const log = new Map<string, [Read, string]>();
    const outer = this.log;
    this.log = log;
    try {
      action();
    } finally {
      this.log = outer;
    }
    const reads = [...log.values()];
    const hasChanged = reads.some(([read, print]) => this.takePrint(read) !== print);
    if (hasChanged) this.prints.clear();
    return { reads, hasChanged };
  }

  private takePrint(read: Read): string {
    const data = (this.sources.get(read.source) as LazyCopy).having(read.key);
    // `opts` holds grains and pillar, which report their own reads.
    const shallow = (value: Value | undefined): Value | undefined => this.proxies.get(value) ?? value;
    const value =
      read.key === undefined
        ? [data.ordered, new Dict([...data].map(([key, item]) => [key, shallow(item) as Value]))]
        : shallow(data.get(read.key));
    try {
      return fingerprint(value) + (this.doubtAbout(read) ?? '');
    } catch (error) {
      if (!(error instanceof PyError)) throw error;
      // A template has made it hold itself. It is then like nothing else.
      return randomUUID();
    }
  }
}

type Node<T> = { readonly result: T } | { readonly read: Read; readonly next: Map<string, Node<T>> };

/** The characters of keys and results that are kept. Once that is spent, further results are not shared. */
const BUDGET = 64_000_000;
/** How many more results of one request are kept than have been used again. Some are each for one minion. */
const CREDIT = 100;

/**
 * Results that minions share. A rendering is a function of its request and of what it reads, and its next read follows
 * from the earlier ones. So each request has a tree of reads, and a minion that gives the same answers all the way to
 * a leaf would have rendered that leaf.
 */
export class SharedResults<T> {
  private readonly roots = new Map<string, Node<T>>();
  private readonly credit = new Map<string, number>();
  private budget: number;

  constructor(budget = BUDGET) {
    this.budget = budget;
  }

  find(request: string, data: WatchedData): T | undefined {
    let node = this.roots.get(request);
    while (node && 'read' in node) node = node.next.get(data.printOf(node.read));
    if (node) this.credit.set(request, (this.credit.get(request) ?? 0) + 1);
    return node?.result;
  }

  keep(request: string, reads: readonly [Read, string][], result: T, size: number): void {
    const credit = this.credit.get(request) ?? CREDIT;
    if (this.budget <= 0 || credit <= 0) return;
    this.credit.set(request, credit - 1);
    this.budget -= size;
    let [branches, choice] = [this.roots, request];
    for (const [read, print] of reads) {
      let node = branches.get(choice);
      if (!node) {
        node = { read, next: new Map() };
        branches.set(choice, node);
        this.budget -= choice.length;
      }
      if (!('read' in node) || node.read.id !== read.id) return;
      [branches, choice] = [node.next, print];
    }
    if (!branches.has(choice)) branches.set(choice, { result });
  }
}
