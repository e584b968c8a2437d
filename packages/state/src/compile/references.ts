import { compileGlob, didYouMean, hasGlob, str, textsAt, type Value } from '@brine/values';
import { appendTo, field, firstEntry } from '../high.ts';
import type { Tree } from '../tree/gather.ts';
import type { Step } from './step.ts';

/** What a requisite names: `kind` is a state module, `id` or `sls`. */
export interface Reference {
  readonly kind: string;
  readonly target: Value;
}

export function parseReference(item: Value): Reference {
  const [kind, target] = firstEntry(item) ?? ['id', item];
  return { kind: str(kind).split('.')[0] as string, target };
}

/** What `sls: name` covers: with Salt 3008 also the files that it includes, with 3006 only its own states. */
export type SlsScope = 'with includes' | 'own states';

/** Finds the steps that a reference names. */
export class StepFinder {
  /** By kind, then by ID, name or SLS. */
  private readonly tables = new Map<string, Map<string, Step[]>>();
  private readonly globbed = new Map<string, Step[]>();
  private readonly includes: Tree['includes'];
  private readonly scope: SlsScope;

  constructor(steps: readonly Step[], includes: Tree['includes'], scope: SlsScope) {
    this.includes = includes;
    this.scope = scope;
    for (const step of steps) {
      const { low } = step;
      const [id, name] = [field(low, '__id__'), field(low, 'name')];
      for (const table of [this.table(field(low, 'state')), this.table('id')]) {
        appendTo(table, name, step);
        if (id !== name) appendTo(table, id, step);
      }
      const files = [field(low, '__sls__'), ...(scope === 'own states' ? [] : textsAt(low, '__sls_included_from__'))];
      for (const sls of files) appendTo(this.table('sls'), sls, step);
    }
  }

  /** Undefined when the reference names nothing that exists. An SLS may exist and have no states. */
  find(kind: string, target: string, asker: Step): readonly Step[] | undefined {
    const matched = hasGlob(target) ? this.matching(kind, target) : [];
    if (matched.length > 0) return matched;
    const exact = this.exactly(kind, target);
    if (exact || kind !== 'sls') return exact;
    if (hasGlob(target)) return [];
    return this.includes.has(target) ? this.includedBy(target, asker) : undefined;
  }

  exactly(kind: string, target: string): readonly Step[] | undefined {
    return this.table(kind).get(target);
  }

  /** What the author of a reference that names nothing may have meant. */
  hint(kind: string, target: string): string {
    if (kind === 'sls') return didYouMean(target, this.includes.keys()) || `Is '${target}' included?`;
    const modules = new Set(
      (this.table('id').get(target) ?? []).map(({ low }) => `'${field(low, 'state')}: ${target}'`),
    );
    return modules.size > 0
      ? `Did you mean ${[...modules].join(' or ')}?`
      : didYouMean(target, this.table(kind).keys());
  }

  private table(kind: string): Map<string, Step[]> {
    let table = this.tables.get(kind);
    if (!table) {
      table = new Map();
      this.tables.set(kind, table);
    }
    return table;
  }

  private matching(kind: string, pattern: string): Step[] {
    let steps = this.globbed.get(`${kind}:${pattern}`);
    if (!steps) {
      const matches = compileGlob(pattern);
      const prefix = pattern.slice(0, pattern.search(/[*?[]/));
      const found = new Set<Step>();
      for (const [key, group] of this.table(kind)) {
        if (key.startsWith(prefix) && matches(key)) for (const step of group) found.add(step);
      }
      steps = [...found];
      this.globbed.set(`${kind}:${pattern}`, steps);
    }
    return steps;
  }

  /** For an SLS with no states of its own, whose includes some other file had brought in first. */
  private includedBy(sls: string, asker: Step): Step[] {
    if (this.scope === 'own states') return [];
    const reached = new Set([sls]);
    for (const name of reached) for (const included of this.includes.get(name) ?? []) reached.add(included);
    const ownFile = field(asker.low, '__sls__');
    return [...reached]
      .flatMap((name) => this.table('sls').get(name) ?? [])
      .filter(({ low }) => field(low, '__sls__') !== ownFile);
  }
}
