import { findSls } from '@brine/fileserver';
import type { Context } from '@brine/plugin';
import {
  compileGlob,
  Dict,
  dict,
  didYouMean,
  equals,
  formatPosition,
  SourceError,
  str,
  truthy,
  type Value,
} from '@brine/values';
import { appendTo, declarationsOf, field, firstKey, listUnder, singleton } from '../high.ts';
import type { Problems, Site, SourceFile } from '../problems.ts';
import { Catalog, type FileLocation, renderFile } from './catalog.ts';
import { type Include, SlsReader } from './sls-contents.ts';

/** An SLS name or glob to apply, and the entry of the top file that asks for it. */
export interface Wanted {
  readonly pattern: string;
  readonly site?: Site;
}

/** What to apply, by environment. */
export type Selection = Map<string, Wanted[]>;

export interface Tree {
  readonly high: Dict;
  /** Every SLS that was read, and the names that it includes. */
  readonly includes: ReadonlyMap<string, readonly string[]>;
}

interface Request {
  readonly sls: string;
  readonly saltenv: string;
  readonly site: Site | undefined;
  /** The SLS that include this one, innermost first. */
  readonly ancestors: readonly string[];
  /** Salt's words for when there is no such file. */
  readonly whenMissing: string;
}

const FIRST_ORDER = 10_000;
const MAX_INCLUDE_DEPTH = 1000;

/** Renders the selected SLS and all that they include into one high data. */
export function gatherTree(context: Context, selection: Selection, problems: Problems): Tree {
  const gatherer = new Gatherer(context, selection, problems);
  for (const [saltenv, wanted] of selection) {
    for (const entry of wanted) gatherer.addSelected(entry, saltenv);
  }
  return gatherer.finish();
}

/** Makes high data of one file that is not on the file server, and of all that it includes. */
export function gatherFile(context: Context, file: SourceFile, saltenv: string, problems: Problems): Tree {
  const gatherer = new Gatherer(context, new Map(), problems);
  gatherer.absorb(file, { sls: file.path, saltenv, ancestors: [] });
  return gatherer.finish();
}

class Gatherer {
  // Salt's high data starts with these two, if the tree has them.
  private readonly high = dict({ __extend__: [], __exclude__: [] });
  private readonly includes = new Map<string, string[]>();
  private readonly context: Context;
  private readonly selection: Selection;
  private readonly problems: Problems;
  private readonly catalog: Catalog;
  private readonly seen = new Set<string>();
  private nextOrder = FIRST_ORDER;

  constructor(context: Context, selection: Selection, problems: Problems) {
    this.context = context;
    this.selection = selection;
    this.problems = problems;
    this.catalog = new Catalog(context);
  }

  addSelected({ pattern, site }: Wanted, saltenv: string): void {
    if (!this.catalog.hasEnvironment(saltenv)) {
      this.reportEnvironment(`No matching salt environment for environment '${saltenv}' found`, saltenv, site);
    }
    const whenMissing = `No matching sls found for '${pattern}' in env '${saltenv}'`;
    for (const sls of this.catalog.expand(pattern, saltenv))
      this.add({ sls, saltenv, site, ancestors: [], whenMissing });
  }

  absorb(file: SourceFile, { sls, saltenv, ancestors }: Pick<Request, 'sls' | 'saltenv' | 'ancestors'>): void {
    this.problems.register(saltenv, sls, file);
    if (!this.includes.has(sls)) this.includes.set(sls, []);
    const { states, includes, extensions, exclusions } = new SlsReader(file, sls, saltenv, this.problems).read();
    for (const [id, body] of extensions) listUnder(this.high, '__extend__').push(singleton(id, body));
    for (const exclusion of exclusions) listUnder(this.high, '__exclude__').push(exclusion);
    for (const [id, body] of states) this.addState(id, body as Dict, ancestors);
    for (const include of includes) this.addIncluded(include, file, saltenv, [sls, ...ancestors]);
    // What a file includes runs before the file's own states.
    if (truthy(this.context.opts.get('state_auto_order'))) this.assignOrder(states);
  }

  finish(): Tree {
    const { high, includes } = this;
    for (const key of ['__extend__', '__exclude__']) if (!truthy(high.get(key))) high.delete(key);
    return { high, includes };
  }

  private add(request: Request): void {
    const { sls, saltenv, site } = request;
    if (this.seen.has(`${saltenv}:${sls}`)) return;
    const location = findSls(this.context.files, sls, saltenv);
    if (!location) {
      this.reportMissing(request.whenMissing, site, () => didYouMean(sls, this.catalog.names(saltenv)));
    } else if (request.ancestors.length > MAX_INCLUDE_DEPTH) {
      this.reportMissing(`Includes are nested more than ${MAX_INCLUDE_DEPTH} deep at SLS '${saltenv}:${sls}'`, site);
    } else {
      this.seen.add(`${saltenv}:${sls}`);
      const file = this.render(location, request);
      if (file) this.absorb(file, request);
    }
  }

  private render(location: FileLocation, { sls, saltenv, site }: Request): SourceFile | undefined {
    try {
      return renderFile(this.context, location, saltenv, sls, site);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      this.problems.addRenderFault(`Rendering SLS '${saltenv}:${sls}' failed: `, error, site);
      return undefined;
    }
  }

  private addState(id: Value, body: Dict, ancestors: readonly string[]): void {
    if (ancestors.length > 0) body.set('__sls_included_from__', [...ancestors]);
    const rival = this.high.get(id);
    if (!(rival instanceof Dict) || equals(rival, body)) {
      this.high.set(id, body);
      return;
    }
    const [first, second] = [rival, body].map((one) => `SLS '${field(one, '__env__')}:${field(one, '__sls__')}'`);
    const earlier = this.problems.position(this.problems.siteOf(rival, id));
    this.problems.incomplete = true;
    this.problems.add(
      'Detected conflicting IDs, SLS IDs need to be globally unique.\n' +
        `    The conflicting ID is '${str(id)}' and is found in ${first} and ${second}`,
      this.problems.siteOf(body, id),
      () => (earlier ? `first declared at ${formatPosition(earlier)}` : ''),
    );
  }

  private addIncluded(include: Include, file: SourceFile, fileEnv: string, ancestors: [string, ...string[]]): void {
    const [parent] = ancestors;
    const { site } = include;
    const within = `of '${include.pattern}' within SLS '${fileEnv}:${parent}'`;
    const pattern = absoluteName(include.pattern, parent, file.path);
    if (include.saltenv !== '_xenv' && !this.catalog.hasEnvironment(include.saltenv)) {
      const message = `Nonexistent saltenv '${include.saltenv}' found in include ${within}`;
      this.reportEnvironment(message, include.saltenv, site);
    } else if (pattern === undefined) {
      this.reportMissing(`Attempted relative include ${within} goes beyond top level package `, site);
    } else {
      const saltenv = include.saltenv === '_xenv' ? this.environmentWith(pattern, fileEnv, site) : include.saltenv;
      if (saltenv === undefined) return;
      for (const sls of this.catalog.expand(pattern, saltenv)) {
        appendTo(this.includes, parent, sls);
        this.add({ sls, saltenv, site, ancestors, whenMissing: this.missingInclude(sls, saltenv) });
      }
    }
  }

  /** For an include from `_xenv`: the one selected environment that has the SLS, preferring the file's own. */
  private environmentWith(pattern: string, fileEnv: string, site: Site): string | undefined {
    const selected = [...this.selection.keys()];
    const having = selected.filter((saltenv) => this.catalog.names(saltenv).some(compileGlob(pattern)));
    if (having.includes(fileEnv)) return fileEnv;
    if (having.length === 1) return having[0];
    const subject = `include: Specified SLS _xenv: ${pattern} is`;
    this.reportMissing(
      having.length === 0
        ? `Unknown ${subject} not available on the salt master in saltenv(s): ${selected.join(', ')} `
        : `Ambiguous ${subject} available on the salt master in multiple available saltenvs: ${having.join(', ')}`,
      site,
    );
    return undefined;
  }

  private missingInclude(sls: string, saltenv: string): string {
    const absent = 'is not available on the salt master';
    return this.selection.has(saltenv)
      ? `Specified SLS ${sls} in saltenv ${saltenv} ${absent} or through a configured fileserver`
      : `Unknown include: Specified SLS ${saltenv}: ${sls} ${absent} in saltenv(s): ${saltenv} `;
  }

  private assignOrder(states: Dict): void {
    for (const [id, body] of states) {
      for (const { module, args } of declarationsOf(id, body)) {
        if (module.startsWith('_') || args.some((arg) => firstKey(arg) === 'order')) continue;
        args.push(singleton('order', this.nextOrder++));
      }
    }
  }

  private reportEnvironment(message: string, saltenv: string, site: Site | undefined): void {
    this.reportMissing(message, site, () => didYouMean(saltenv, this.catalog.environments()));
  }

  private reportMissing(message: string, site: Site | undefined, hint?: () => string): void {
    this.problems.incomplete = true;
    this.problems.add(message, site, hint);
  }
}

/** Resolves the leading dots of an include. Undefined if they climb out of the tree. */
function absoluteName(pattern: string, parent: string, parentPath: string): string | undefined {
  const rest = pattern.replace(/^\.+/, '');
  const levels = pattern.length - rest.length;
  if (levels === 0) return pattern;
  const parts = parent.split('.');
  if (parentPath.endsWith('/init.sls') && parentPath !== `${parts.join('/')}.sls`) parts.push('init');
  return levels > parts.length ? undefined : [...parts.slice(0, -levels), rest].join('.');
}
