import { Dict, str, type Value } from '@brine/values';

// High data maps each ID to a body, and a body maps each state module to a list: the function, and one dict for each
// argument. Keys that start with two underscores are bookkeeping at both levels.

/** One state module under one ID. */
export interface Declaration {
  readonly id: Value;
  readonly body: Dict;
  readonly module: string;
  readonly args: Value[];
}

export function isBookkeeping(key: Value): boolean {
  return typeof key === 'string' && key.startsWith('__');
}

export function declarationsOf(id: Value, body: Value | undefined): Declaration[] {
  const found: Declaration[] = [];
  if (!(body instanceof Dict) || isBookkeeping(id)) return found;
  body.each((args, module) => {
    if (typeof module === 'string' && Array.isArray(args) && !isBookkeeping(module)) {
      found.push({ id, body, module, args });
    }
  });
  return found;
}

/** The well-formed declarations of high data, in order. */
export function declarations(high: Dict): Declaration[] {
  const found: Declaration[] = [];
  high.each((body, id) => found.push(...declarationsOf(id, body)));
  return found;
}

/** The first key and value of an argument such as `{mode: 644}`; undefined for anything but a dict with entries. */
export function firstEntry(item: Value | undefined): [Value, Value] | undefined {
  const key = firstKey(item);
  return key === undefined ? undefined : [key, (item as Dict).get(key) as Value];
}

export function firstKey(item: Value | undefined): Value | undefined {
  return item instanceof Dict ? item.firstKey() : undefined;
}

export function singleton(key: Value, value: Value): Dict {
  return new Dict().set(key, value);
}

/** A field of a body or a chunk, as Python prints it. */
export function field(holder: Dict, key: string): string {
  return str(holder.get(key) ?? null);
}

export function listUnder(holder: Dict, key: Value): Value[] {
  const existing = holder.get(key);
  if (Array.isArray(existing)) return existing;
  const list: Value[] = [];
  holder.set(key, list);
  return list;
}

export function appendTo<K, V>(groups: Map<K, V[]>, key: K, member: V): void {
  const group = groups.get(key);
  if (group) group.push(member);
  else groups.set(key, [member]);
}

/** The key of a chunk's result. */
export function tagOf(low: Dict): string {
  return `${field(low, 'state')}_|-${field(low, '__id__')}_|-${field(low, 'name')}_|-${field(low, 'fun')}`;
}

export function functionOf(low: Dict): string {
  return `${field(low, 'state')}.${field(low, 'fun')}`;
}
