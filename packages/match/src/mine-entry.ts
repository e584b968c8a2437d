import { Dict, dict, sequenceItems, str, textAt, truthy, type Value } from '@brine/values';

// An entry of the mine that only some minions may read travels, and is stored, in Salt's wrapper.

const MARK = '__saltmine_acl__';

export interface MineEntry {
  readonly data: Value;
  /** Undefined when anyone may read it. */
  readonly readers?: { readonly tgt: Value; readonly type: string };
}

export function wrapMineEntry(data: Value, allowTgt: Value | undefined, allowTgtType: Value | undefined): Value {
  if (!truthy(allowTgt)) return data;
  const type = truthy(allowTgtType) ? allowTgtType : undefined;
  return dict({ __data__: data, [MARK]: 1, allow_tgt: allowTgt, allow_tgt_type: type });
}

export function openMineEntry(stored: Value): MineEntry {
  if (!(stored instanceof Dict) || !stored.has(MARK)) return { data: stored };
  const [data = null, tgt] = [stored.get('__data__'), stored.get('allow_tgt')];
  return tgt === undefined ? { data } : { data, readers: { tgt, type: textAt(stored, 'allow_tgt_type') ?? 'glob' } };
}

/** The answer to `mine.get`: by minion, or by function first when `fun` names several. */
export function gatherMine(fun: Value, entriesOf: (name: string) => [minion: string, data: Value][]): Dict {
  const listed = sequenceItems(fun)?.map(str);
  const names = [...new Set(listed ?? (typeof fun === 'string' ? fun.split(',') : []))];
  const found = names.map((name): [string, Dict] => [name, new Dict(entriesOf(name))]);
  if (listed || names.length > 1) return new Dict(found.filter(([, entries]) => entries.size > 0));
  return found[0]?.[1] ?? new Dict();
}
