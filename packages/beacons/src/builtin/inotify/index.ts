import { errorMessage } from '@brine/host';
import { type Dict, dict } from '@brine/values';
import type { DaemonBeacon, Sensor, SensorScope } from '../../beacon.ts';
import { strayKeys } from '../../entry.ts';
import { Inotify, type Notice } from './kernel.ts';
import { inotifyFault, readRule } from './rules.ts';
import { type Change, WatchedTree } from './tree.ts';

/** Beyond this, notices stay in the kernel's queue, which has its own bound and reports its overflow. */
const MAX_HELD = 16_384;
/** A state run may be far shorter than the interval. What happens this close to one is taken for its work. */
const SIFT_MS = 200;

class InotifySensor implements Sensor {
  private readonly settings: Dict;
  private readonly scope: SensorScope;
  private readonly held: { notice: Notice; isMuted: boolean }[] = [];
  private opened: { inotify: Inotify; tree: WatchedTree } | undefined;
  private metStateRun: (() => boolean) | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(settings: Dict, scope: SensorScope) {
    this.settings = settings;
    this.scope = scope;
  }

  async poll(): Promise<Dict[]> {
    const { tree } = this.opened ?? (await this.open());
    this.collect();
    const changes: Change[] = [];
    for (const { notice, isMuted } of this.held.splice(0)) {
      for (const change of await tree.digest(notice)) if (!isMuted) changes.push(change);
    }
    await tree.renew();
    const distinct = (): Change[] => [...new Map(changes.map((each) => [JSON.stringify(each), each])).values()];
    return (this.settings.get('coalesce') === true ? distinct() : changes).map((change) => dict({ ...change }));
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.timer);
    this.opened?.inotify.close();
  }

  private async open(): Promise<{ tree: WatchedTree }> {
    const { log, watchStateRuns } = this.scope;
    const inotify = await Inotify.open();
    const rules = [...(this.settings.get('files') as Dict)].map((rule) => readRule(rule, log));
    this.opened = { inotify, tree: new WatchedTree(inotify, rules, log) };
    if (watchStateRuns) this.timer = setInterval(() => this.sift(), SIFT_MS);
    if (this.isClosed) this.close();
    return this.opened;
  }

  private sift(): void {
    try {
      this.collect();
    } catch (error) {
      // The next poll meets the same fault, and reports it.
      this.scope.log.debug(`Cannot read from inotify: ${errorMessage(error)}`);
    }
  }

  private collect(): void {
    // The next stretch begins before this read, so that no moment falls between two.
    const next = this.scope.watchStateRuns?.();
    const notices = this.opened?.inotify.read(MAX_HELD - this.held.length) ?? [];
    const isMuted = notices.length > 0 && (this.metStateRun?.() ?? false);
    for (const notice of notices) this.held.push({ notice, isMuted });
    this.metStateRun = next;
  }
}

export const inotify: DaemonBeacon = {
  takesBaseline: true,
  fault: inotifyFault,
  warnings: (settings) => [
    ...strayKeys(settings, 'files', 'coalesce'),
    ...(settings.get('files') as Dict)
      .values()
      .flatMap((options) => strayKeys(options, 'mask', 'recurse', 'auto_add', 'exclude')),
  ],
  open: (settings, scope) => new InotifySensor(settings, scope),
};
