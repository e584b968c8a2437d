import { type Context, type Declaration, moduleOf, type Registry } from '@brine/plugin';
import { Dict, dict, fnmatch, str, Tuple, type Value } from '@brine/values';

export type Declared = Declaration & { unavailable?(context: Context): string | undefined };
export type Entry = readonly [name: string, declaration: Declaration];

/** What works on this host and fits any of the patterns: a module, a full name or a glob. No pattern means all. */
export function select(context: Context, registry: Registry<Declared>, patterns: readonly Value[]): Entry[] {
  const fits = (name: string, pattern: string): boolean =>
    fnmatch(name, pattern) || moduleOf(name) === pattern.replace(/\.$/, '') || pattern === '';
  // Listing everything would load all of the long tail.
  const isPlain = patterns.length > 0 && patterns.every((pattern) => /^\w+\.\w+$/.test(str(pattern)));
  return (isPlain ? [...new Set(patterns.map(str))].sort() : registry.names())
    .filter((name) => patterns.length === 0 || patterns.some((pattern) => fits(name, str(pattern))))
    .flatMap((name) => {
      const declaration = registry.get(name);
      return declaration && declaration.unavailable?.(context) === undefined ? [[name, declaration] as const] : [];
    });
}

/** Python's view of a signature: keys that a function takes through `**kwargs` do not show. */
export function argspec({ params }: Declaration): Dict {
  const all = Object.entries(params);
  const firstCollector = all.findIndex(([, { role }]) => role !== 'named');
  const positional = firstCollector < 0 ? all : all.slice(0, firstCollector);
  const defaults = positional.flatMap(([, { fallback }]) => (fallback === undefined ? [] : [fallback]));
  const has = (...roles: string[]): true | null => all.some(([, { role }]) => roles.includes(role)) || null;
  return dict({
    args: positional.length > 0 ? positional.map(([name]) => name) : null,
    defaults: defaults.length > 0 ? new Tuple(defaults) : null,
    varargs: has('rest'),
    kwargs: has('keywords', 'ignoredKeywords'),
  });
}

export function byName(entries: readonly Entry[], describe: (declaration: Declaration) => Value): Dict {
  return new Dict(entries.map(([name, declaration]) => [name, describe(declaration)]));
}
