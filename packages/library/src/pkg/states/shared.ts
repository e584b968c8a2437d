import { failed, type Outcome } from '@brine/plugin';
import { Dict, equals, sequenceItems, truthy, type Value } from '@brine/values';
import { causeOf, isExpected } from '../../file/errors.ts';
import { PackageError } from '../errors.ts';
import { readEntries } from '../targets.ts';

/** Runs `action`. If the package manager fails, the outcome keeps the changes that it had made by then. */
export function reporting<T>(activity: string, action: () => T): T | Outcome {
  try {
    return action();
  } catch (error) {
    if (error instanceof PackageError) return failed(error.comment, error.changes);
    if (!isExpected(error)) throw error;
    return failed(`An error was encountered while ${activity}: ${causeOf(error)}`);
  }
}

/** The keys in which two states may differ and still be done by one command. */
const OWN_KEYS = /^(__.*|name|names|version|pkgs|sources|order|aggregate|(require|watch|listen)(_in|_any)?)$/;

function sharedArguments(low: Dict): Dict {
  return new Dict([...low].filter(([key]) => key === '__env__' || !OWN_KEYS.test(String(key))));
}

function itemsOf(low: Dict, key: string): readonly Value[] | undefined {
  if (low.has(key)) return sequenceItems(low.get(key));
  if (key === 'sources' || low.has('sources')) return undefined;
  return [new Dict([[low.get('name') ?? null, low.get('version') ?? null]])];
}

/** Folds the packages of later states into this one. Only states with the same options, and no rival versions, join. */
export function aggregate(low: Dict, pending: readonly Dict[]): Dict[] {
  const key = low.has('sources') ? 'sources' : 'pkgs';
  const entriesOf = (chunk: Dict) => readEntries(itemsOf(chunk, key)?.slice() ?? null);
  const own = entriesOf(low);
  if (!own || low.has('hold') || truthy(low.get('reinstall'))) return [];
  const packages = new Map(own);
  const taken = pending.filter((chunk) => {
    const entries = equals(sharedArguments(chunk), sharedArguments(low)) ? entriesOf(chunk) : undefined;
    if (!entries || entries.some(([name, detail]) => packages.has(name) && packages.get(name) !== detail)) return false;
    for (const [name, detail] of entries) packages.set(name, detail);
    return true;
  });
  const items = [...packages].map(([name, detail]) => (detail === null ? name : new Dict([[name, detail]])));
  if (taken.length > 0) low.set(key, items).delete('version');
  return taken;
}
