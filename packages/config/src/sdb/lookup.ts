import { errorMessage } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { type Dict, dictAt, str, type Value } from '@brine/values';
import { type Driver, SDB_DRIVERS } from './drivers.ts';

/** Where profiles are defined. */
export interface SdbScope {
  readonly opts: Dict;
  readonly pillar?: Dict;
}

/** The key that an `sdb://PROFILE/KEY` names. */
export interface SdbEntry {
  get(): Value;
  set(value: Value): Value;
  delete(): Value;
}

export function parseSdbUri(uri: Value): { profile: string; key: string } | undefined {
  const [, profile, key] = (typeof uri === 'string' && /^sdb:\/\/([^/]*)\/(.+)$/s.exec(uri)) || [];
  return profile === undefined || key === undefined ? undefined : { profile, key };
}

/** Undefined for any other value, and for a URI whose profile is not defined. */
export function findSdbEntry({ opts, pillar }: SdbScope, uri: Value): SdbEntry | undefined {
  const { profile: name, key = '' } = parseSdbUri(uri) ?? {};
  const profile = name === undefined ? undefined : (dictAt(opts, name) ?? (pillar && dictAt(pillar, name)));
  if (!profile?.has('driver')) return undefined;
  const kind = str(profile.get('driver') as Value);
  const use = (verb: string, act: (driver: Driver) => Value | undefined): Value => {
    try {
      const driver = SDB_DRIVERS.get(kind);
      if (!driver)
        throw new Error(`there is no driver '${kind}'. The drivers are ${[...SDB_DRIVERS.keys()].join(', ')}`);
      const result = act(driver);
      if (result === undefined) throw new Error(`the driver '${kind}' cannot do that`);
      return result;
    } catch (error) {
      throw new CommandError(`Cannot ${verb} ${str(uri)}: ${errorMessage(error)}`);
    }
  };
  return {
    get: () => use('read', (driver) => driver.get(key, profile, opts)),
    set: (value) => use('set', (driver) => driver.set?.(key, value, profile)),
    delete: () => use('delete', (driver) => driver.delete?.(key, profile)),
  };
}

/** What an sdb URI names. Any other value is given back. */
export function resolveSdb(scope: SdbScope, value: Value): Value {
  const entry = findSdbEntry(scope, value);
  return entry ? entry.get() : value;
}
