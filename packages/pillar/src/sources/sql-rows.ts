import { Dict, deepUpdate, parseJson, type Value } from '@brine/values';
import { SourceFailure } from '../source.ts';

/** How the rows of one query become nested data. */
export interface Nesting {
  /** How many columns are keys. With fewer than all but one, the other columns go under their names. */
  readonly depth: number;
  /** A repeated key collects its values, where it would keep the last. */
  readonly asList: boolean;
  /** Each row is one JSON object, to merge. */
  readonly asJson: boolean;
  /** Levels, counted from 1, that hold lists. */
  readonly withLists: readonly number[];
  readonly ignoreNull: boolean;
}

export function nestRows(target: Dict, columns: readonly string[], rows: readonly Value[][], nesting: Nesting): void {
  if (columns.length > 1) new RowNester(columns, nesting).addAll(target, rows);
  else if (!nesting.asJson) throw new SourceFailure('a query must give two columns or more, unless as_json is set');
  else {
    for (const [cell] of rows) {
      const data = typeof cell === 'string' ? parseJson(cell, 'a row') : cell;
      if (!(data instanceof Dict)) throw new SourceFailure('with as_json, each row must be a JSON object');
      deepUpdate(target, data, nesting.asList);
    }
  }
}

class RowNester {
  private readonly columns: readonly string[];
  private readonly nesting: Nesting;
  private readonly keyCount: number;
  /** The keys, by the dict that holds them, whose content becomes a list once every row is in. */
  private readonly toList = new Map<Dict, Dict>();

  constructor(columns: readonly string[], nesting: Nesting) {
    this.columns = columns;
    this.nesting = nesting;
    this.keyCount = nesting.depth > 0 && nesting.depth < columns.length ? nesting.depth : columns.length - 1;
  }

  addAll(target: Dict, rows: readonly Value[][]): void {
    for (const row of rows) this.add(target, row);
    for (const [holder, keys] of [...this.toList].reverse()) {
      for (const key of keys.keys()) {
        const content = holder.get(key);
        if (content instanceof Dict) holder.set(key, content.values());
        else if (Array.isArray(content)) holder.set(key, [content]);
      }
    }
  }

  private add(target: Dict, row: Value[]): void {
    const { keyCount, columns } = this;
    const holder = row
      .slice(0, keyCount - 1)
      .reduce<Dict>((outer, key, index) => this.enter(outer, key, index + 1), target);
    const key = row[keyCount - 1] as Value;
    if (keyCount === columns.length - 1) {
      const isListed = this.nesting.withLists.includes(keyCount);
      if (isListed && !holder.has(key)) holder.set(key, []);
      this.put(holder, key, row[keyCount] as Value, isListed);
      return;
    }
    const existing = holder.get(key);
    const record = existing instanceof Dict ? existing : new Dict();
    this.note(holder.set(key, record), key, keyCount);
    for (let index = keyCount; index < columns.length; index++) {
      this.note(record, columns[index] as string, index + 1);
      this.put(record, columns[index] as string, row[index] as Value, false);
    }
  }

  private enter(holder: Dict, key: Value, level: number): Dict {
    this.note(holder, key, level);
    const existing = holder.get(key);
    if (existing instanceof Dict) return existing;
    const inner = new Dict();
    if (Array.isArray(existing)) existing.push(inner);
    else holder.set(key, existing !== undefined && this.nesting.asList ? [existing, inner] : inner);
    return inner;
  }

  private put(holder: Dict, key: Value, value: Value, isListed: boolean): void {
    const existing = holder.get(key);
    if (existing === undefined || !(isListed || this.nesting.asList)) {
      if (value !== null || !this.nesting.ignoreNull) holder.set(key, value);
    } else if (Array.isArray(existing)) existing.push(value);
    else holder.set(key, [existing, value]);
  }

  private note(holder: Dict, key: Value, level: number): void {
    if (!this.nesting.withLists.includes(level)) return;
    this.toList.set(holder, (this.toList.get(holder) ?? new Dict()).set(key, null));
  }
}
