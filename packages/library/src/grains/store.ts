import { realpathSync } from 'node:fs';
import { grainsFilePath, readGrainsFile } from '@brine/grains';
import { errorMessage, unlessMissing, writeFileAtomic } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { Dict, deepCopy, dictAt, equals, str, traverse, truthy, type Value } from '@brine/values';
import { dumpYamlForGrainsFile } from '@brine/yaml';

export interface SaveOptions {
  /** Whether None removes a grain, rather than becoming its value. */
  readonly destructive?: boolean;
  readonly refreshPillar?: boolean;
}

/** Writes top-level grains to the grains file, and lets this job and later ones see them. */
export function saveGrains(context: Context, changes: Dict, options: SaveOptions = {}): Dict {
  const { destructive = false, refreshPillar = true } = options;
  const applyTo = (grains: Dict): Dict => {
    for (const [name, value] of changes) {
      if (value === null && destructive) grains.delete(name);
      else grains.set(name, deepCopy(value));
    }
    return grains;
  };
  const path = grainsFilePath(context.opts);
  try {
    const text = dumpYamlForGrainsFile(applyTo(readGrainsFile(context.opts)));
    writeFileAtomic(unlessMissing(() => realpathSync(path)) ?? path, text);
  } catch (error) {
    throw new CommandError(`Unable to update the grains file ${path}: ${errorMessage(error)}`);
  }
  for (const name of changes.keys()) {
    if (!dictAt(context.opts, 'grains')?.has(name)) continue;
    context.log.warning(`The grain '${str(name)}' is also set in the minion's config, which wins over the grains file`);
  }
  context.minion.refreshGrains();
  applyTo(context.grains);
  // As in Salt, `salt-call --local` keeps the pillar that it started with.
  if (refreshPillar && context.master && !truthy(context.opts.get('local'))) context.minion.refreshPillar();
  return changes;
}

/** Why a nested grain cannot be set. */
export class GrainConflict extends Error {}

interface Placement extends SaveOptions {
  readonly delimiter: string;
  /** Whether to replace a plain value that stands in the way. */
  readonly force?: boolean;
}

/** The top-level grain as it would be with `value` at the path `key`. The current grains are not touched. */
export function withNested(grains: Dict, key: string, value: Value, placement: Placement): Dict {
  const [top = '', ...steps] = key.split(placement.delimiter);
  let inner = value;
  for (let step = steps.pop(); step !== undefined; step = steps.pop()) {
    const path = [top, ...steps];
    const existing = traverse(grains, path);
    const parent = existing === undefined ? new Dict() : deepCopy(existing);
    if (parent instanceof Dict) {
      if (inner === null && placement.destructive) parent.delete(step);
      else parent.set(step, inner);
      inner = parent;
    } else if (Array.isArray(parent)) {
      inner = placeInList(parent, step, inner);
    } else if (equals(parent, step) || placement.force) {
      inner = new Dict([[step, inner]]);
    } else {
      throw new GrainConflict(
        `The key '${path.join(placement.delimiter)}' value is '${str(parent)}', which is different from the provided key '${step}'. Use 'force=True' to overwrite.`,
      );
    }
  }
  return new Dict([[top, inner]]);
}

/** In a list, a key belongs to the members that are that word or that hold it. */
function placeInList(list: Value[], key: string, value: Value): Value[] {
  const holdsKey = (member: Value): boolean => member === key || (member instanceof Dict && member.has(key));
  const place = (member: Value): Value => (member instanceof Dict ? member : new Dict()).set(key, value);
  return list.some(holdsKey)
    ? list.map((member) => (holdsKey(member) ? place(member) : member))
    : [...list, place(key)];
}
