import type { Rendered } from '@brine/plugin';
import { type Dict, SourceError, type SourcePosition, toBytes, type Value } from '@brine/values';
import { field } from './high.ts';

/** A key of a dict, or an index of a list, in rendered data. */
export type Spot = readonly [container: Dict | readonly Value[], key: Value];

/** A rendered SLS or top file. Its data is never restructured, so that spots in it can still be located. */
export interface SourceFile {
  readonly path: string;
  readonly source: string | Uint8Array;
  readonly rendered: Rendered;
  /** The include, or the entry of a top file, that brought it in. */
  readonly broughtBy: Site | undefined;
}

/** A place in a file: the first of `spots` that can be located. */
export interface Site {
  readonly file: SourceFile | undefined;
  readonly spots: readonly Spot[];
}

/** Positions and hints cost a search each, so a tree that is wrong throughout gets them for its first faults only. */
const MAX_DETAILED = 100;

/**
 * Collects the faults of one compilation. Each starts with Salt's own sentence, which scripts may match, and goes on
 * with the position, a hint, an excerpt and the chain of includes.
 */
export class Problems {
  readonly messages: string[] = [];
  /** Whether a file is missing or unreadable, so that any reference may be to a state of that file. */
  incomplete = false;
  /** IDs, names and SLS of malformed states. A reference to one of them is not a second fault. */
  readonly malformed = new Set<Value>();
  private readonly files = new Map<string, SourceFile>();

  get any(): boolean {
    return this.messages.length > 0;
  }

  register(saltenv: string, sls: string, file: SourceFile): void {
    this.files.set(`${saltenv}:${sls}`, file);
  }

  /** Whether a reference that matches nothing is explained by a fault that is already reported. */
  explains(reference: Value): boolean {
    return this.incomplete || this.malformed.has(reference);
  }

  /** A place within the state `id`. `holder` is its body or its chunk. */
  siteOf(holder: Dict, id: Value, ...spots: Spot[]): Site {
    const file = this.files.get(`${field(holder, '__env__')}:${field(holder, '__sls__')}`);
    const data = file?.rendered.data as Dict | undefined;
    return { file, spots: data ? [...spots, [data, id]] : spots };
  }

  add(message: string, site?: Site, hint?: () => string): void {
    if (this.messages.length >= MAX_DETAILED) {
      this.messages.push(message);
      return;
    }
    const advice = hint?.().trim() ?? '';
    const found = site && this.find(site);
    const detail = found && this.excerpt(found.file, found.position, advice || 'written here');
    this.messages.push([message, detail ?? advice].filter(Boolean).join('\n'));
  }

  /** Reports a file that does not render. */
  addRenderFault(heading: string, error: SourceError, broughtBy: Site | undefined): void {
    this.incomplete = true;
    this.messages.push(heading + this.withChain(error, broughtBy).describe());
  }

  position(site: Site): SourcePosition | undefined {
    return this.find(site)?.position;
  }

  private excerpt(file: SourceFile, position: SourcePosition, remark: string): string {
    // The text may have come from a template that the file includes.
    const source = position.file === file.path ? toBytes(file.source).toString() : undefined;
    return this.withChain(new SourceError(remark, position, source), file.broughtBy).describe();
  }

  private withChain(error: SourceError, broughtBy: Site | undefined): SourceError {
    let chained = error;
    for (let site = broughtBy; site; site = site.file?.broughtBy) {
      const position = this.position(site);
      if (position) chained = chained.importedFrom(position);
    }
    return chained;
  }

  private find(site: Site): { file: SourceFile; position: SourcePosition } | undefined {
    // An `extend` or a `use` brings arguments from one file into a state of another.
    const files = [...(site.file ? [site.file] : []), ...this.files.values()];
    for (const [container, key] of site.spots) {
      for (const file of files) {
        const position = file.rendered.locate(container, key);
        if (position) return { file, position };
      }
    }
    return undefined;
  }
}
