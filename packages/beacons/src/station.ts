import { type Dict, equals, str, truthy } from '@brine/values';
import { type Entry, readEntry } from './entry.ts';
import { type Surroundings, Watch } from './watch.ts';

/** A minion's running beacons. */
export class Station {
  private readonly around: Surroundings;
  private readonly watches = new Map<string, Watch>();

  constructor(around: Surroundings) {
    this.around = around;
  }

  /** A beacon whose config is the same keeps its clock and its memory, unless `mustRestart` picks it. */
  configure(beacons: Dict, mustRestart: (entry: Entry) => boolean = () => false): void {
    const areEnabled = !beacons.has('enabled') || truthy(beacons.get('enabled'));
    const entries = [...beacons]
      .filter(([name]) => areEnabled && name !== 'enabled')
      .map(([name, config]) => readEntry(str(name), config))
      .filter(({ isEnabled }) => isEnabled);
    for (const [name, watch] of this.watches) {
      const isWanted = entries.some((entry) => entry.name === name && equals(entry.config, watch.entry.config));
      if (isWanted && !mustRestart(watch.entry)) continue;
      this.watches.delete(name);
      void watch.stop();
    }
    for (const entry of entries) {
      if (!this.watches.has(entry.name)) this.watches.set(entry.name, new Watch(entry, this.around));
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.watches.values()].map((watch) => watch.stop()));
  }
}
