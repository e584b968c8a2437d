import { findSls, parseSaltUrl, type SlsFile } from '@brine/fileserver';
import { matchesTopEntry, TargetError } from '@brine/match';
import type { Context, PillarRequest, Rendered } from '@brine/plugin';
import {
  Dict,
  dictAt,
  numeric,
  repr,
  type SourcePosition,
  sequenceItems,
  str,
  textAt,
  textsAt,
  truthy,
  type Value,
} from '@brine/values';
import { PillarTree } from './tree.ts';

/** What the top files assign to a minion in one environment. */
export interface Assignment {
  readonly saltenv: string;
  /** SLS names and globs, in the order of merging, each with the place that names it. */
  readonly names: Map<string, SourcePosition | undefined>;
  /** The names that need not exist. */
  readonly optional: Set<string>;
}

/** One target of a top file, with its list of names and options. */
interface Entry {
  readonly target: Value;
  readonly items: readonly Value[];
  readonly position: SourcePosition | undefined;
  readonly top: Rendered;
}

const MALFORMED = 'Error encountered while rendering pillar top file.';

/** Each environment's entries, by target. */
function mergeTops(tree: PillarTree): Map<string, Map<string, Entry>> {
  const sections = new Map<string, Map<string, Entry>>();
  for (const top of topEnvironments(tree).flatMap((saltenv) => readTops(tree, saltenv))) {
    for (const [saltenv, entry] of entriesOf(tree, top)) {
      // A later top file replaces an earlier one's entry for the same target, in its place.
      sections.set(saltenv, (sections.get(saltenv) ?? new Map()).set(repr(entry.target), entry));
    }
  }
  return sections;
}

/** The merged top files as data, with each entry's options before its names. */
export function showPillarTop(context: Context, request: PillarRequest): { top: Dict; errors: string[] } {
  const tree = new PillarTree(context, request);
  const shown = ({ target, items }: Entry): [Value, Value] => [
    target,
    [...items.filter((item) => item instanceof Dict), ...new Set(items.filter((item) => typeof item === 'string'))],
  ];
  const inOrder = (entries: Map<string, Entry>): Entry[] =>
    [...entries.values()].sort((a, b) => orderOf(a) - orderOf(b));
  const top = new Dict(
    [...mergeTops(tree)].map(([saltenv, entries]) => [saltenv, new Dict(inOrder(entries).map(shown))]),
  );
  return { top, errors: tree.errors };
}

/** Renders and merges the top files, and matches the minion against them. */
export function assignPillar(tree: PillarTree, topTree: PillarTree): Assignment[] {
  const assignments = [...mergeTops(topTree)]
    .filter(([saltenv]) => saltenv === (tree.pillarenv ?? saltenv))
    .map(([saltenv, entries]) => assign(tree, saltenv, [...entries.values()]));
  const order = textsAt(tree.context.opts, 'env_order');
  const rank = ({ saltenv }: Assignment): number => (order.includes(saltenv) ? order.indexOf(saltenv) : order.length);
  return assignments.sort((a, b) => rank(a) - rank(b));
}

function topEnvironments(tree: PillarTree): string[] {
  const only = tree.pillarenv ?? (tree.strategy === 'none' ? (tree.saltenv ?? 'base') : undefined);
  return tree.environments().filter((saltenv) => saltenv === (only ?? saltenv));
}

/** An environment's top file, and then those that it includes. */
function readTops(tree: PillarTree, saltenv: string): Rendered[] {
  const setting = textAt(tree.context.opts, 'state_top') ?? 'top.sls';
  const path = parseSaltUrl(setting)?.path ?? setting.replace(/^\//, '');
  const localPath = tree.files.fetch(path, saltenv);
  const render = (file: SlsFile, subject: string): Rendered[] => {
    const top = tree.render(file, saltenv, '', subject);
    return top ? [top] : [];
  };
  const primary = localPath === undefined ? [] : render({ path, localPath }, 'Rendering Primary Top file');
  const included = primary.flatMap(({ data }) => (data instanceof Dict ? textsAt(data, 'include') : []));
  return primary.concat(
    [...new Set(included)].flatMap((sls) => {
      const file = findSls(tree.files, sls, saltenv);
      if (!file) tree.context.log.warning(`The pillar top file includes ${repr(sls)}, which does not exist`);
      return file ? render(file, `Rendering Top file ${sls}`) : [];
    }),
  );
}

function* entriesOf(tree: PillarTree, top: Rendered): Generator<[saltenv: string, entry: Entry]> {
  const { data } = top;
  if (!(data instanceof Dict)) {
    if (truthy(data)) tree.report(MALFORMED);
    return;
  }
  for (const [saltenv, section] of data) {
    if (saltenv === 'include') continue;
    if (!(section instanceof Dict)) {
      tree.report(MALFORMED, top.locate(data, saltenv));
      continue;
    }
    for (const [target, value] of section) {
      const [items, position] = [sequenceItems(value), top.locate(section, target)];
      if (items) yield [str(saltenv), { target, items, position, top }];
      else tree.report(MALFORMED, position);
    }
  }
}

function assign(tree: PillarTree, saltenv: string, entries: Entry[]): Assignment {
  const assignment: Assignment = { saltenv, names: new Map(), optional: new Set() };
  for (const entry of entries.sort((a, b) => orderOf(a) - orderOf(b))) {
    const isOptional = truthy(optionOf(entry, 'ignore_missing'));
    const isMatch = matches(tree, entry);
    for (const [index, name] of entry.items.entries()) {
      if (typeof name !== 'string') continue;
      if (isOptional) assignment.optional.add(name);
      if (isMatch && !assignment.names.has(name)) assignment.names.set(name, entry.top.locate(entry.items, index));
    }
  }
  return assignment;
}

function matches(tree: PillarTree, entry: Entry): boolean {
  const { opts, grains, pillar, log } = tree.context;
  const minion = { id: str(opts.get('id') ?? ''), grains, pillar };
  const options = { nodegroups: dictAt(opts, 'nodegroups'), warn: (message: string) => log.error(message) };
  try {
    return matchesTopEntry(entry.target, entry.items, minion, options);
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    tree.report(`In the pillar top file's target ${repr(entry.target)}: ${error.message}`, entry.position);
    return false;
  }
}

function optionOf({ items }: Entry, name: string): Value | undefined {
  return items.flatMap((item) => (item instanceof Dict && item.has(name) ? [item.get(name)] : [])).at(-1);
}

function orderOf(entry: Entry): number {
  const order = optionOf(entry, 'order');
  return Math.trunc(Number(typeof order === 'string' ? order : numeric(order))) || 0;
}
