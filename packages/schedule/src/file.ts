import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { errorMessage, readTextIfExists, statIfExists, UserError, writeFileAtomic } from '@brine/host';
import { Dict, dict, dictAt, textAt, textsAt, type Value } from '@brine/values';
import { dumpYaml, loadYamlWithPositions } from '@brine/yaml';

/** A file in the folder of `default_include`. The minion saves its schedule in `_schedule.conf`, as Salt does. */
export function schedulePath(opts: Dict, name = '_schedule.conf'): string {
  const [include = 'minion.d/*.conf'] = textsAt(opts, 'default_include');
  return resolve(dirname(textAt(opts, 'conf_file') ?? ''), dirname(include), name);
}

/** Undefined if there is no such file. */
export function readSchedule(path: string): Dict | undefined {
  const text = readTextIfExists(path);
  if (text === undefined) return undefined;
  const { data } = loadYamlWithPositions(text, path);
  return (data instanceof Dict && dictAt(data, 'schedule')) || new Dict();
}

export function saveSchedule(opts: Dict, schedule: Dict): void {
  const path = schedulePath(opts);
  try {
    mkdirSync(dirname(path), { recursive: true });
    // Arguments and returners' settings may hold passwords.
    const mode = statIfExists(path) ? undefined : 0o600;
    writeFileAtomic(path, dumpYaml(dict({ schedule }), { anchors: false }), { mode });
  } catch (error) {
    throw new UserError(`Cannot save the schedule to ${path}: ${errorMessage(error)}`);
  }
}

/** A copy of `schedule` with these keys replaced. None removes one. */
export function withChanges(schedule: Dict, changes: Dict): Dict {
  return new Dict([...new Dict(schedule).update(changes)].filter(([, value]) => value !== null));
}

/** The times that `when` may name. */
export function namedTimes({ grains, pillar }: { grains: Dict; pillar: Dict }): Dict {
  return new Dict([grains, pillar].flatMap((source): [Value, Value][] => [...(dictAt(source, 'whens') ?? [])]));
}
