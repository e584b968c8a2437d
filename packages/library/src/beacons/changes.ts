// Changes to the running minion's beacons. Each is planned first, for the function and the state alike.
import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { BUILT_IN, combineBeacons, readEntry, withEnabled } from '@brine/beacons';
import { errorMessage, statIfExists, writeFileAtomic } from '@brine/host';
import { type Context, failed, type Outcome, type Plan, succeeded } from '@brine/plugin';
import { Dict, dict, equals, includes, str, textAt, textsAt, unifiedDiff, type Value } from '@brine/values';
import { dumpYaml } from '@brine/yaml';

export function listBeacons({ minion }: Context): { own: Dict; fromPillar: Dict; all: Dict } {
  const [own, fromPillar] = minion.ask('beacons.list') as [Dict, Dict];
  return { own, fromPillar, all: combineBeacons(own, fromPillar) };
}

export const asYaml = (beacons: Value): string => dumpYaml(dict({ beacons }), { defaultFlowStyle: false });

/** Sets a key of the minion's own `beacons`. None removes it. */
export function planSetting(context: Context, key: string, value: Value, planned: string, done: Outcome): Plan {
  return {
    comment: planned,
    changes: done.changes,
    apply() {
      context.minion.ask('beacons.set', [key, value]);
      return done;
    },
  };
}

function refusal(context: Context, name: string, verb: string): Outcome | undefined {
  if (!listBeacons(context).fromPillar.has(name)) return undefined;
  return failed(`Cannot ${verb} beacon item ${name}, it is configured in pillar.`);
}

function invalidity({ minion }: Context, name: string, config: Value, doing: string): Outcome | undefined {
  const fault = minion.ask('beacons.validate', [name, config]);
  return fault === null ? undefined : failed(`Beacon ${name} configuration invalid, not ${doing}.\n${str(fault)}`);
}

export function planAdding(context: Context, name: string, config: Value): Outcome | Plan {
  if (listBeacons(context).all.has(name)) return succeeded(`Beacon ${name} is already configured.`);
  const { module } = readEntry(name, config);
  if (!BUILT_IN.has(module) && !includes(context.minion.ask('beacons.available') as Value[], module)) {
    return failed(`Beacon "${module}" is not available.`);
  }
  return (
    invalidity(context, name, config, 'adding') ??
    planSetting(context, name, config, `Beacon: ${name} would be added.`, succeeded(`Added beacon: ${name}.`))
  );
}

function linesOf(config: Value): string[] {
  const pairs = [config].flat().flatMap((item) => (item instanceof Dict ? [...item] : []));
  return pairs.map(([key, value]) => `${str(key)}:${str(value)}\n`);
}

export function planModifying(context: Context, name: string, config: Value): Outcome | Plan {
  const current = listBeacons(context).all.get(name);
  if (current === undefined) return succeeded(`Beacon ${name} is not configured.`);
  const invalid = invalidity(context, name, config, 'modifying');
  if (invalid) return invalid;
  if (equals(current, config)) return succeeded(`Job ${name} in correct state`);
  const done = succeeded(`Modified beacon: ${name}.`, {
    diff: unifiedDiff(linesOf(current), linesOf(config)).join(''),
  });
  return (
    refusal(context, name, 'modify') ?? planSetting(context, name, config, `Beacon: ${name} would be modified.`, done)
  );
}

export function planDeleting(context: Context, name: string): Outcome | Plan {
  const done = succeeded(`Deleted beacon: ${name}.`);
  return (
    refusal(context, name, 'delete') ?? planSetting(context, name, null, `Beacon: ${name} would be deleted.`, done)
  );
}

export function planSwitching(context: Context, name: string, enabled: boolean): Outcome | Plan {
  if (name === '') return failed('Beacon name is required.');
  const config = listBeacons(context).all.get(name);
  if (config === undefined) return failed(`Beacon ${name} is not currently configured.`);
  const planned = enabled ? `Beacon ${name} would be enabled.` : 'Beacons would be disabled.';
  const done = succeeded(`${enabled ? 'Enabled' : 'Disabled'} beacon ${name} on minion.`);
  return (
    refusal(context, name, enabled ? 'enable' : 'disable') ??
    planSetting(context, name, withEnabled(config, enabled), planned, done)
  );
}

export function saveBeacons(context: Context): Outcome {
  const [{ own }, { opts }] = [listBeacons(context), context];
  const [pattern = 'minion.d/*.conf'] = textsAt(opts, 'default_include');
  const path = resolve(dirname(textAt(opts, 'conf_file') ?? ''), dirname(pattern), 'beacons.conf');
  try {
    mkdirSync(dirname(path), { recursive: true });
    // A user's own beacon may have a password among its settings.
    writeFileAtomic(path, own.size > 0 ? asYaml(own) : '', { mode: statIfExists(path) ? undefined : 0o600 });
    return succeeded(`Beacons saved to ${path}.`);
  } catch (error) {
    context.log.error(`Cannot save the beacons: ${errorMessage(error)}`);
    return failed(`Unable to write to beacons file at ${path}. Check permissions.`);
  }
}
