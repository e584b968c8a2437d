import { findSls, listSls, localFileClient, type SlsFile } from '@brine/fileserver';
import { errorMessage, readTextOrBytes } from '@brine/host';
import type { Context, FileClient, PillarRequest, Rendered, Renderer } from '@brine/plugin';
import { createRenderer } from '@brine/render';
import {
  compileGlob,
  Dict,
  deepCopy,
  deepUpdate,
  dictAt,
  formatPosition,
  hasGlob,
  merge,
  repr,
  SourceError,
  type SourcePosition,
  str,
  textAt,
  textsAt,
  truthy,
} from '@brine/values';
import { originsOf } from './origins.ts';
import { withoutSecrets } from './redact.ts';

/** `pillar_roots` as one minion sees it during one compilation, and the faults found so far. */
export class PillarTree {
  /** What templates see: the asking minion's id and grains, and the pillar that was there before this tree. */
  readonly context: Context;
  readonly files: FileClient;
  readonly saltenv: string | undefined;
  readonly pillarenv: string | undefined;
  readonly strategy: string;
  /** For the minion, under `_errors`. */
  readonly errors: string[];
  private readonly roots: Dict;
  private readonly renderer: Renderer;
  private readonly names = new Map<string, string[]>();

  constructor(context: Context, request: PillarRequest, pillar = new Dict(), errors: string[] = []) {
    this.errors = errors;
    const opts = context.opts.copy();
    this.saltenv = request.saltenv || textAt(opts, 'saltenv') || undefined;
    const implied = truthy(opts.get('pillarenv_from_saltenv')) ? this.saltenv : undefined;
    this.pillarenv = request.pillarenv || implied || textAt(opts, 'pillarenv') || undefined;
    this.strategy = textAt(opts, 'pillar_source_merging_strategy') || 'smart';
    this.roots = dictAt(opts, 'pillar_roots') ?? new Dict();
    opts.set('file_client', 'local').set('minion_id', opts.get('id') ?? null);
    opts.set('saltenv', this.saltenv ?? null).set('pillarenv', this.pillarenv ?? null);
    this.files = localFileClient(opts, 'pillar_roots');
    this.context = context.derive({ opts, pillar, files: localFileClient(opts, 'file_roots', context.log) });
    // Templates import from the pillar tree, while the functions that they call still see the state tree.
    this.renderer = createRenderer(this.context, this.files);
  }

  /** The same tree, whose templates and targets see this pillar. */
  seeing(pillar: Dict): PillarTree {
    return new PillarTree(this.context, this, pillar, this.errors);
  }

  /** Whether a minion is told only that a file failed. */
  get hidesDetails(): boolean {
    return truthy(this.context.opts.get('pillar_safe_render_error') ?? true);
  }

  option(name: string): boolean {
    return truthy(this.context.opts.get(name));
  }

  /** `base` first, then as configured. `__env__` stands for the one environment that was asked for. */
  environments(): string[] {
    const configured = this.roots.keys().map(str);
    const dynamic = configured.includes('__env__') ? [this.pillarenv ?? this.saltenv ?? 'base'] : [];
    return [...new Set(['base', ...configured.filter((name) => name !== '__env__'), ...dynamic])];
  }

  hasRoots(saltenv: string): boolean {
    const key = this.roots.keys().find((name) => str(name) === saltenv) ?? '__env__';
    return this.environments().includes(saltenv) && textsAt(this.roots, key).length > 0;
  }

  /** The SLS names that a name or glob selects. */
  select(pattern: string, saltenv: string): string[] {
    // A tree with a file for each minion is too long to list for each.
    if (/^[\w-]+(?:\.[\w-]+)*$/.test(pattern) && !pattern.endsWith('.init') && findSls(this.files, pattern, saltenv)) {
      return [pattern];
    }
    const names = this.names.get(saltenv) ?? listSls(this.files, saltenv);
    this.names.set(saltenv, names);
    if (hasGlob(pattern)) return names.filter(compileGlob(pattern));
    return names.includes(pattern) ? [pattern] : [];
  }

  /** Merges each layer over those before it, into a new dict. */
  mergeAll(layers: readonly Dict[]): Dict {
    const [first = new Dict(), ...rest] = layers;
    const mergeLists = this.option('pillar_merge_lists');
    // `merge` copies all that came before, for each layer: too slow for the usual strategy and hundreds of files.
    const isRecursive = this.strategy === 'smart' || this.strategy === 'recurse';
    const add = (merged: Dict, layer: Dict): Dict =>
      isRecursive ? deepUpdate(merged, deepCopy(layer), mergeLists) : merge(merged, layer, this.strategy, mergeLists);
    const merged = rest.reduce(add, deepCopy(first));
    originsOf(this.context)?.merged(merged, layers);
    return merged;
  }

  /** Undefined, with the fault reported, if the file does not render. `subject` opens the message. */
  render(file: SlsFile, saltenv: string, sls: string, subject: string, variables?: Dict): Rendered | undefined {
    try {
      return this.renderer.renderData({
        source: readTextOrBytes(file.localPath),
        ...file,
        saltenv,
        sls,
        variables,
      });
    } catch (error) {
      this.reportRenderFault(subject, error);
      return undefined;
    }
  }

  /** `message` must hold names only, never pillar data: it goes to the log and to the minion. */
  report(message: string, position?: SourcePosition): void {
    this.reportApart(message, position ? `${formatPosition(position)}: ${message}` : message);
  }

  reportApart(forMinion: string, forLog: string): void {
    this.errors.push(forMinion);
    this.context.log.error(`Pillar for ${repr(this.context.opts.get('id') ?? null)}: ${forLog}`);
  }

  private reportRenderFault(subject: string, error: unknown): void {
    const details = error instanceof SourceError ? error.describe() : errorMessage(error);
    const outcome = this.hidesDetails ? '. Please see master log for details.' : `, render error:\n${details}`;
    this.reportApart(`${subject} failed${outcome}`, `${subject} failed: ${withoutSecrets(error)}`);
  }
}
