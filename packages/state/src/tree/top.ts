import { findSls } from '@brine/fileserver';
import { selectFromTop, TargetError } from '@brine/match';
import type { Context } from '@brine/plugin';
import type { Value } from '@brine/values';
import { Dict, dict, dictAt, listAt, repr, SourceError, str, textAt, textsAt, truthy, typeName } from '@brine/values';
import { appendTo, firstEntry } from '../high.ts';
import type { Problems, Site, SourceFile, Spot } from '../problems.ts';
import { Catalog, type FileLocation, renderFile } from './catalog.ts';
import type { Selection, Wanted } from './gather.ts';
import { mergeTops, type Top } from './top-merge.ts';

/** Added to an entry's items, to tell an entry that matches and is empty from one that does not match. */
const MATCHED = '';

import { externalTops } from './ext-nodes.ts';

const STRATEGIES = ['merge', 'same', 'merge_all'];

/** Reads the top files and finds what they, and the master's `master_tops`, assign to this minion. */
export function selectByTop(context: Context, problems: Problems): Selection {
  const reader = new TopReader(context, problems);
  const selection = reader.select(reader.read());
  addMasterTops(context, selection);
  return selection;
}

class TopReader {
  private readonly context: Context;
  private readonly problems: Problems;
  private readonly catalog: Catalog;
  private readonly onlyEnv: string | undefined;
  /** Where each target's list of items was written. */
  private readonly entries = new Map<Value, Site>();

  constructor(context: Context, problems: Problems) {
    this.context = context;
    this.problems = problems;
    this.catalog = new Catalog(context);
    this.onlyEnv = textAt(context.opts, 'saltenv') || undefined;
  }

  read(): Top {
    const { opts, log } = this.context;
    const strategy = str(opts.get('top_file_merging_strategy') ?? 'merge');
    if (!STRATEGIES.includes(strategy)) {
      log.warning(`Invalid top_file_merging_strategy '${strategy}', falling back to 'merge'`);
    }
    const pinned = this.onlyEnv ?? opts.get('state_top_saltenv') ?? null;
    const saltenvs = truthy(pinned) ? [str(pinned)] : this.catalog.environments();
    const files = new Map(saltenvs.map((saltenv) => [saltenv, this.readEnvironment(saltenv)]));
    return mergeTops(files, strategy, str(opts.get('default_top') ?? 'base'));
  }

  select(top: Top): Selection {
    const selection: Selection = new Map();
    for (const [saltenv, targets] of top) {
      if (this.onlyEnv !== undefined && saltenv !== this.onlyEnv) continue;
      for (const [target, items] of targets) {
        const site = this.entries.get(items);
        if (this.isWellFormed(saltenv, target, items, site)) this.selectEntry(selection, saltenv, target, items);
      }
    }
    return selection;
  }

  private readEnvironment(saltenv: string): Dict[] {
    const path = str(this.context.opts.get('state_top') ?? 'top.sls').replace(/^(?:salt:\/\/|\/)/, '');
    const localPath = this.context.files.fetch(path, saltenv);
    const top = localPath === undefined ? undefined : this.render({ path, localPath }, saltenv, undefined);
    if (!top) return [];
    const patterns = textsAt(top.data, 'include');
    const site: Site = { file: top.file, spots: [[top.data, 'include']] };
    const included = [...new Set(patterns.flatMap((pattern) => this.catalog.expand(pattern, saltenv)))].flatMap(
      (sls) => {
        const location = findSls(this.context.files, sls, saltenv);
        return (location && this.render(location, saltenv, site)?.data) ?? [];
      },
    );
    return [top.data, ...included];
  }

  private render(
    location: FileLocation,
    saltenv: string,
    by: Site | undefined,
  ): { file: SourceFile; data: Dict } | undefined {
    try {
      const file = renderFile(this.context, location, saltenv, '', by);
      const { data } = file.rendered;
      if (data instanceof Dict) {
        this.noteEntries(file, data);
        return { file, data };
      }
      if (truthy(data)) this.problems.add(`Top file '${saltenv}:${file.path}' does not render to a dictionary`);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      this.problems.addRenderFault('Unable to render top file: ', error, by);
    }
    return undefined;
  }

  private noteEntries(file: SourceFile, data: Dict): void {
    for (const [saltenv, targets] of data) {
      if (targets instanceof Dict) {
        for (const [target, items] of targets) this.entries.set(items, { file, spots: [[targets, target]] });
      } else if (saltenv !== 'include' && truthy(targets)) {
        const message = `The top file matches for saltenv ${str(saltenv)} are not formatted as a dict`;
        this.problems.add(message, { file, spots: [[data, saltenv]] });
      }
    }
  }

  /** A lone name counts as a list of one. */
  private isWellFormed(saltenv: string, target: Value, items: Value, site: Site | undefined): boolean {
    if (Array.isArray(items) || typeof items === 'string') {
      if (!Array.isArray(items) || !items.includes('')) return true;
      this.problems.add(`Environment ${saltenv} contains an empty sls index`, site);
      return false;
    }
    const subject = `state declarations for matcher ${repr(target)} in saltenv ${repr(saltenv)}`;
    this.problems.add(`Malformed topfile: ${subject} are not formed as a list (got ${typeName(items)})`, site);
    return false;
  }

  private selectEntry(selection: Selection, saltenv: string, target: Value, items: Value): void {
    const entry = this.entries.get(items);
    const matched = this.matchingItems(target, [...(Array.isArray(items) ? items : [items]), MATCHED], entry);
    if (matched.pop() === MATCHED && !selection.has(saltenv)) selection.set(saltenv, []);
    for (const item of matched) {
      const [itemEnv, name] = firstEntry(item) ?? [saltenv, item];
      // A dict is `saltenv: name`, or an option such as `order`.
      if (name === null || (item instanceof Dict && !this.catalog.environments().includes(str(itemEnv)))) continue;
      const spots: Spot[] = Array.isArray(items) ? [[items, items.indexOf(item)]] : [];
      const site = entry && { file: entry.file, spots: [...spots, ...entry.spots] };
      appendTo(selection, str(itemEnv), { pattern: str(name), site });
    }
  }

  private matchingItems(target: Value, items: Value, site: Site | undefined): Value[] {
    const { opts, grains, pillar, log } = this.context;
    try {
      return selectFromTop(
        new Dict().set(target, items),
        { id: str(opts.get('id') ?? ''), grains, pillar },
        { nodegroups: dictAt(opts, 'nodegroups'), warn: (message) => log.warning(message) },
      );
    } catch (error) {
      if (!(error instanceof TargetError)) throw error;
      this.problems.add(`Invalid target ${repr(target)} in the top file: ${error.message}`, site);
      return [];
    }
  }
}

function addMasterTops({ master, opts, grains }: Context, selection: Selection): void {
  const id = opts.get('id') ?? '';
  const assigned = master
    ? master.request('_master_tops', dict({ id, opts: { id, grains } }))
    : externalTops(opts, str(id));
  if (!(assigned instanceof Dict)) return;
  for (const key of assigned.keys()) {
    const external = (listAt(assigned, key) ?? []).map((name): Wanted => ({ pattern: str(name) }));
    const own = selection.get(str(key)) ?? [];
    const [first, second] = truthy(opts.get('master_tops_first')) ? [external, own] : [own, external];
    const named = new Set(first.map(({ pattern }) => pattern));
    selection.set(str(key), [...first, ...second.filter(({ pattern }) => !named.has(pattern))]);
  }
}
