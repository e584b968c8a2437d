import { Dict, pack, TextCache, type Value } from '@brine/values';

const MAX_VALUES = 8192;
const MAX_BYTES = 8 * 1024 * 1024;

/** Most of a minion's grains and pillar are also other minions'. This keeps one copy of each, which nobody may change. */
export class SharedValues {
  private readonly known = new TextCache<{ key: Value; value: Value }>(MAX_VALUES, MAX_BYTES);

  of(data: Dict): Dict {
    const shared = new Dict();
    for (const entry of data) {
      // By its bytes, since Python's equality takes 1, 1.0 and True for one value.
      const text = Buffer.from(pack(entry, 'exact')).toString('latin1');
      const { key, value } = this.known.get(text, () => ({ key: entry[0], value: entry[1] }));
      shared.set(key, value);
    }
    return shared;
  }
}
