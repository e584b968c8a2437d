import type { Context, Rendered } from '@brine/plugin';
import { Dict, deepCopy } from '@brine/values';

/** One contribution to a pillar, as it was before any merge. */
export interface Origin {
  /** What to call it where it has no line: a file's path, or a source of `ext_pillar`. */
  readonly label: string;
  /** The source of `ext_pillar` whose file it is. `pillar_roots` may have one of the same name. */
  readonly source?: string;
  readonly data: Dict;
  readonly locate?: Rendered['locate'];
}

/** Remembers what each merged dict of a compilation was made of, in the order of merging. */
export class Origins {
  private readonly parts = new WeakMap<Dict, readonly Origin[]>();

  of(data: Dict): readonly Origin[] {
    return this.parts.get(data) ?? [];
  }

  rendered(label: string, rendered: Rendered): void {
    const { data } = rendered;
    if (data instanceof Dict) this.parts.set(data, [{ label, data, locate: (...spot) => rendered.locate(...spot) }]);
  }

  /** For what a source gave. Data whose files are known keeps them. */
  given(source: string, data: Dict): void {
    const known = this.parts.get(data)?.map((origin) => ({ ...origin, source }));
    this.parts.set(data, known ?? [{ label: source, data: deepCopy(data) }]);
  }

  /** A file that is merged twice counts where it came last. */
  merged(result: Dict, layers: readonly Dict[]): void {
    const latestFirst = layers.flatMap((layer) => this.of(layer)).reverse();
    this.parts.set(result, [...new Set(latestFirst)].reverse());
  }

  /** `result` is `wrap(inner)`. */
  wrapped(result: Dict, inner: Dict, wrap: (data: Dict) => Dict): void {
    if (result === inner) return;
    this.parts.set(
      result,
      this.of(inner).map((origin) => ({ ...origin, data: wrap(origin.data) })),
    );
  }

  /** For a source that has edited the pillar in place. */
  edited(label: string, pillar: Dict, changes: Dict): void {
    this.parts.set(pillar, [...this.of(pillar), { label, data: deepCopy(changes) }]);
  }
}

const slot = (): { origins?: Origins } => ({});

/** From now on, this job's compilation keeps its origins. */
export function traceOrigins(context: Context): Origins {
  const origins = new Origins();
  context.scratch(slot).origins = origins;
  return origins;
}

/** Undefined unless someone has asked for an explanation. */
export function originsOf(context: Context): Origins | undefined {
  return context.scratch(slot).origins;
}
