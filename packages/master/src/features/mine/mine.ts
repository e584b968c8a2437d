import { compileTarget, gatherMine, type MineEntry, openMineEntry, type Target, TargetError } from '@brine/match';
import { Dict, dictAt, pack, truthy, type Value, withinTimeLimit } from '@brine/values';
import type { MasterCore } from '../../core.ts';
import { optionRegex, rulesByMinion, withExactPillar } from '../../requests/minion-rights.ts';

/** For one minion, since the master holds the mine in memory too. A change that would pass it is refused. */
const MAX_BYTES = 16 * 1024 * 1024;

type Parts = Pick<MasterCore, 'opts' | 'log' | 'counters' | 'keyring' | 'records'>;

/** What minions have stored for each other, and who may read it. */
export class Mine {
  private readonly parts: Parts;
  /** Undefined without the `mine_get` option. */
  private readonly readable: ((id: string) => Value[]) | undefined;

  constructor(parts: Parts) {
    this.parts = parts;
    const limits = dictAt(parts.opts, 'mine_get');
    this.readable = limits && rulesByMinion(parts.opts, 'mine_get');
    for (const pattern of limits?.values().flat() ?? []) optionRegex('mine_get', pattern);
  }

  /** Replaces a minion's entries with what `edit` makes of a copy of them. False if that cannot be stored. */
  async change(id: string, edit: (entries: Dict) => Dict): Promise<boolean> {
    const { opts, log, counters, keyring, records } = this.parts;
    const key = keyring.accepted.get(id);
    if (!key) return false;
    const mine = edit(records.mine(id, key)?.copy() ?? new Dict());
    const isKept = truthy(opts.get('minion_data_cache')) || truthy(opts.get('enforce_mine_cache'));
    if (mine.size > 0 && (!isKept || pack(mine).length > MAX_BYTES)) {
      const reason = isKept ? `it would pass ${MAX_BYTES} bytes` : 'minion_data_cache and enforce_mine_cache are off';
      if (counters.add('mine_changes_refused')) log.error(`Refused mine data from ${id}: ${reason}`);
      return false;
    }
    await records.update(id, key, { mine: mine.size > 0 ? mine : undefined });
    return true;
  }

  /** What `reader` gets from `mine.get`. Throws for a bad target. */
  find(reader: string, tgt: Value, type: string, fun: Value): Dict {
    const { keyring, records } = this.parts;
    const patterns = this.readable?.(reader).map((pattern) => optionRegex('mine_get', pattern));
    const ids = keyring.accepted.ids();
    return withinTimeLimit('the target', () => {
      const target = this.compile(tgt, withExactPillar(type.toLowerCase()));
      const owners = ids.filter((id) => this.matches(target, id));
      return gatherMine(fun, (name) => {
        if (patterns && !patterns.some((pattern) => pattern.match(name))) return [];
        return owners.flatMap((id): [string, Value][] => {
          const stored = records.mine(id, keyring.accepted.get(id))?.get(name);
          const entry = stored === undefined ? undefined : openMineEntry(stored);
          return entry && this.mayRead(reader, id, entry) ? [[id, entry.data]] : [];
        });
      });
    });
  }

  private mayRead(reader: string, owner: string, { readers }: MineEntry): boolean {
    if (!readers) return true;
    const { keyring, counters, log } = this.parts;
    try {
      return (
        keyring.accepted.get(reader) !== undefined && this.matches(this.compile(readers.tgt, readers.type), reader)
      );
    } catch (error) {
      if (!(error instanceof TargetError)) throw error;
      if (counters.add('mine_readers_invalid')) log.warning(`An allow_tgt of ${owner} admits nobody: ${error.message}`);
      return false;
    }
  }

  private compile(tgt: Value, type: string): Target {
    return compileTarget(tgt, type, { nodegroups: dictAt(this.parts.opts, 'nodegroups') });
  }

  /** A minion whose grains are unknown matches no target that needs them. */
  private matches(target: Target, id: string): boolean {
    const facts = target.needsData ? this.parts.records.facts(id) : { id, grains: NOTHING, pillar: NOTHING };
    return facts !== undefined && target.matches(facts);
  }
}

const NOTHING = new Dict();
