import { configuredRemotes, distinctRemotes, FileServer, faultOf, hasCopy, type Remote } from '@brine/fileserver';
import { errorMessage } from '@brine/host';
import { GIT_FETCHED_TAG } from '@brine/runner';
import { dict, truthy } from '@brine/values';
import type { Feature, MasterCore } from '../core.ts';

/** A remote that hangs holds one of these, while its last copy is served. */
const GIT_WORKERS = 4;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const ALERT = 'git_remote_down';

/** Fetches each gitfs and git_pillar remote by the clock, and keeps an alert open while one cannot be fetched. */
export const fetchGitRemotes: Feature = (core) => {
  const { opts, log, bus, cleanups } = core;
  const entries = [...configuredRemotes(opts, 'gitfs'), ...configuredRemotes(opts, 'git_pillar')];
  if (entries.length === 0) return;
  // A fault in the environments' options must stop the master now, not fail each request later.
  new FileServer(opts);
  if (entries.some(({ settings }) => settings.own.has('depth')))
    log.warning("A git remote's depth has no effect in Brine");
  const remotes = distinctRemotes(entries);
  const pool = core.openPool('git', GIT_WORKERS);
  const timers = new Map<Remote, NodeJS.Timeout>();
  let isStopping = false;
  cleanups.add(() => {
    isStopping = true;
    for (const timer of timers.values()) clearTimeout(timer);
  });

  async function keepFetching(remote: Remote, seconds: number): Promise<void> {
    try {
      const outcome = await pool.run({ name: 'fetch', argument: [remote.role, remote.folder] });
      reportHealth(core, remote, faultOf(remote));
      if (remote.role === 'gitfs' && truthy(opts.get('fileserver_events'))) {
        bus.fire('salt/fileserver/gitfs/update', dict({ changed: outcome === 'changed', backend: 'gitfs' }));
      }
    } catch (error) {
      if (!isStopping) reportHealth(core, remote, errorMessage(error));
    }
    if (isStopping) return;
    timers.set(remote, setTimeout(keepFetching, Math.min(seconds * 1000, LONGEST_TIMER_MS), remote, seconds));
  }

  for (const remote of remotes) {
    const sharing = entries.filter(({ folder }) => folder === remote.folder);
    timers.set(remote, setTimeout(keepFetching, 0, remote, Math.min(...sharing.map((entry) => entry.updateSeconds))));
  }
  bus.addListener((tag) => {
    if (tag === GIT_FETCHED_TAG) for (const remote of remotes) reportHealth(core, remote, faultOf(remote));
  });
};

function reportHealth({ alerts }: MasterCore, remote: Remote, fault: string | undefined): void {
  const subject = `${remote.role} ${remote.access.url}`;
  if (fault === undefined) {
    alerts.resolve(ALERT, subject);
    return;
  }
  const isServed = hasCopy(remote);
  const runner = remote.role === 'gitfs' ? 'fileserver.update' : 'git_pillar.update';
  alerts.raise({
    name: ALERT,
    subject,
    severity: isServed ? 'warning' : 'critical',
    summary: `Cannot fetch ${remote.access.url}, ${isServed ? 'so its last good copy is served' : 'and there is no copy of it'}: ${fault}`,
    remedy: `Check the remote and its credentials, then run: salt-run ${runner}`,
  });
}
