import type { Logger } from '@brine/host';

const UTILS = `args data decorators decorators.path dictdiffer dictupdate event files functools hashutils http itertools json
  odict path platform stringutils versions yaml`;

/** The modules of the `salt` package that Brine gives to extensions. */
export const SUPPLIED_IMPORTS: ReadonlySet<string> = new Set([
  'salt',
  ...'client config defaults exceptions loader modules modules.cmdmod returners runner utils version wheel'
    .split(' ')
    .map((name) => `salt.${name}`),
  ...UTILS.split(/\s+/).map((name) => `salt.utils.${name}`),
]);

/** The kinds of extension that Brine loads, by their folders' names. */
export const LOADED_KINDS: readonly string[] =
  'modules states grains utils returners runners pillar beacons engines'.split(' ');

/** `synced` are names such as `renderers.mine`. */
export function warnOfUnloaded(synced: readonly string[], log: Logger): void {
  const unloaded = synced.filter((name) => !LOADED_KINDS.includes(name.split('.')[0] as string));
  if (unloaded.length > 0) log.warning(`Brine does not load these kinds of extension: ${unloaded.join(', ')}`);
}
