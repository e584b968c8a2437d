import { dirname, join } from 'node:path';
import { readTextIfExists } from '@brine/host';
import { compileRegex, Dict, fnmatch, SourceError, str, textAt, textsAt, typeName, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { attempt } from './probe.ts';

/** The file of grains that users and `grains.setval` write, beside the minion's config. */
export function grainsFilePath(opts: Dict): string {
  return join(dirname(textAt(opts, 'conf_file') ?? '/etc/salt/minion'), 'grains');
}

/** Throws `SourceError` for a file that is not a YAML mapping. */
export function readGrainsFile(opts: Dict): Dict {
  const file = grainsFilePath(opts);
  const text = readTextIfExists(file);
  const data = (text === undefined ? null : loadYaml(text, file)) ?? new Dict();
  if (data instanceof Dict) return data;
  throw new SourceError(`Grains must be 'name: value' lines, not a ${typeName(data)}`, { file, line: 1, column: 1 });
}

/** Patterns are globs or regular expressions. */
export function isBlacklisted(opts: Dict, grain: Value): boolean {
  return textsAt(opts, 'grains_blacklist').some(
    (pattern) => fnmatch(str(grain), pattern) || attempt(() => compileRegex(pattern).fullmatch(str(grain))),
  );
}
