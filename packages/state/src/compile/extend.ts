import { Dict, didYouMean, listAt, str, textAt, type Value } from '@brine/values';
import { type Declaration, firstEntry, isBookkeeping } from '../high.ts';
import { REFERENCE_LISTS } from '../keywords.ts';
import type { Problems, Site, Spot } from '../problems.ts';
import type { Exclusions } from './exclude.ts';
import type { HighIndex } from './high-index.ts';

/** Applies the tree's `extend` statements, except those of excluded files. */
export function applyExtensions(index: HighIndex, exclusions: Exclusions, problems: Problems): void {
  for (const extension of listAt(index.high, '__extend__') ?? []) {
    for (const [target, body] of extension instanceof Dict ? extension : []) {
      if (body instanceof Dict && !exclusions.coversFileOf(body)) applyExtension(index, target, body, problems);
    }
  }
}

function applyExtension(index: HighIndex, target: Value, extension: Dict, problems: Problems): void {
  const parts = [...extension].filter(([module]) => !isBookkeeping(module));
  if (!parts[0]) return;
  const named = index.high.has(target) ? [{ id: target }] : index.byArgument(target, str(parts[0][0]));
  const id = named.length === 1 ? named[0]?.id : undefined;
  const body = id === undefined ? undefined : index.high.get(id);
  if (id === undefined || !(body instanceof Dict)) {
    reportUnknownTarget(index, target, extension, extensionSite(problems, extension, target), problems);
    return;
  }
  for (const [module, args] of parts) {
    const declaration = index.byId(id, str(module));
    // What is not a list is left in place for verification to report.
    if (declaration && Array.isArray(args)) extendDeclaration(index, declaration, args);
    else body.set(module, args);
    if (!declaration && Array.isArray(args)) index.note({ id, body, module: str(module), args }, args);
  }
}

export function extensionSite(problems: Problems, extension: Dict, target: Value): Site {
  const { file, spots } = problems.siteOf(extension, 'extend');
  const written = file?.rendered.data instanceof Dict ? file.rendered.data.get('extend') : undefined;
  return { file, spots: [...(written instanceof Dict ? [[written, target] as Spot] : []), ...spots] };
}

/** `author` is the body that asks for the change. */
export function reportUnknownTarget(
  index: HighIndex,
  target: Value,
  author: Dict,
  site: Site,
  problems: Problems,
): void {
  if (problems.explains(target)) return;
  const [id, saltenv, sls] = [str(target), textAt(author, '__env__') ?? 'base', textAt(author, '__sls__') ?? 'base'];
  const modules = index.under(target).map(({ module }) => `'${module}'`);
  problems.add(
    `Cannot extend ID '${id}' in '${saltenv}:${sls}'. It is not part of the high state.\n` +
      'This is likely due to a missing include statement or an incorrectly typed ID.\n' +
      `Ensure that a state with an ID of '${id}' is available\nin environment '${saltenv}' and to SLS '${sls}'`,
    site,
    () => (modules.length > 0 ? `That ID has only ${modules.join(', ')}.` : didYouMean(id, index.high.keys().map(str))),
  );
}

/** Merges arguments into a declaration: lists of requisites grow, and anything else is replaced. */
export function extendDeclaration(index: HighIndex, declaration: Declaration, additions: readonly Value[]): void {
  const { args } = declaration;
  for (const addition of additions) {
    let merged = false;
    for (const [position, arg] of args.entries()) {
      const replacement = mergeArgument(arg, addition);
      if (replacement !== undefined) args[position] = replacement;
      merged ||= replacement !== undefined;
    }
    if (!merged) args.push(addition);
  }
  index.note(declaration, additions);
}

/** What `arg` becomes when `addition` is about the same thing; otherwise undefined. */
function mergeArgument(arg: Value, addition: Value): Value | undefined {
  if (typeof arg === 'string') return typeof addition === 'string' ? addition : undefined;
  const [key, value] = firstEntry(arg) ?? [];
  const [addedKey, added] = firstEntry(addition) ?? [];
  if (key === 'names' && addedKey === 'name') return addition;
  if (key === undefined || key !== addedKey) return undefined;
  if (!REFERENCE_LISTS.has(key) || !Array.isArray(value)) return addition;
  if (added !== null && !Array.isArray(added)) return addition;
  for (const reference of [...(added ?? [])]) value.push(reference);
  return arg;
}
