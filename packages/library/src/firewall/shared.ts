import { InvocationError, param } from '@brine/plugin';
import { Dict, sequenceItems, str, truthy, type Value } from '@brine/values';

/** A rule's arguments, from which a builder takes those that it knows. */
export class RuleArguments {
  private readonly rest: Dict;

  constructor(kwargs: Dict) {
    this.rest = kwargs.copy();
    const target = this.rest.pop('target');
    if (target !== undefined) this.rest.set('jump', target);
    for (const key of ['name', 'state', 'save']) this.rest.delete(key);
  }

  has(key: string): boolean {
    return this.rest.has(key);
  }

  /** The items of a list, or a lone value as one item. None is empty text. */
  takeItems(key: string): string[] {
    const value = this.rest.pop(key);
    return value === undefined ? [] : (sequenceItems(value) ?? [value]).map((item) => (item === null ? '' : str(item)));
  }

  /** A list is joined by commas. */
  take(key: string): string | undefined {
    return this.has(key) ? this.takeItems(key).join(',') : undefined;
  }

  remainingKeys(): string[] {
    return this.rest.keys().map(str);
  }
}

/** A word for a firewall tool's command line that can only be taken as one name. */
export function identifier(word: string): string {
  if (/^[^\s;#{}"-][^\s;#{}"]*$/.test(word)) return word;
  throw new InvocationError(`'${word}' is not a valid name for a table, chain or policy`);
}

export const tableParam = param.text('filter');
export const familyParam = param.text('ipv4');

/** `save` is False, True for the usual file, or a path. Undefined means not to save. */
export function saveTarget(save: Value): string | null | undefined {
  return truthy(save) ? (typeof save === 'string' ? save : null) : undefined;
}

/** Salt's firewall states all report their changes under this key. */
export const changed = (name: string): Dict => new Dict([['locale', name]]);
