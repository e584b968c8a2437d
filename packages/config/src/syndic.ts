import { join } from 'node:path';
import { OptionError } from '@brine/host';
import { Dict, dict, textAt, truthy, type Value } from '@brine/values';
import { type ConfigRequest, type LoadedConfig, loadMasterConfig, loadMinionConfig } from './load.ts';
import { derivePaths } from './paths.ts';
import { withPlace } from './places.ts';

export interface SyndicConfig extends LoadedConfig {
  /** The options of the master that the syndic publishes on. */
  readonly below: Dict;
}

/** Salt's default, which names no host. */
const UNSET_MASTER = 'masterofmasters';

/** Upwards a syndic is a minion, with that file's id, key and transport. Its own options may be in either file. */
export function loadSyndicConfig({ configDir, overrides = new Dict() }: ConfigRequest = {}): SyndicConfig {
  const [master, minion] = [loadMasterConfig({ configDir }), loadMinionConfig({ configDir })];
  const [below, opts] = [master.opts, minion.opts];
  const own = (name: string): Value | undefined => [opts.get(name), below.get(name)].find(truthy);
  const upper = own('syndic_master') ?? UNSET_MASTER;
  if (upper === UNSET_MASTER) {
    throw withPlace(below, new OptionError(['syndic_master'], "salt-syndic needs the option 'syndic_master'"));
  }
  const paths = below.copy().update(dict({ pidfile: own('syndic_pidfile'), log_file: own('syndic_log_file') }));
  derivePaths(paths, 'master');
  const settings = dict({
    __role: 'syndic',
    master: upper,
    master_port: own('syndic_master_port'),
    master_type: 'str',
    master_finger: own('syndic_finger') ?? '',
    master_id: own('master_id'),
    master_failback: false,
    master_shuffle: false,
    random_master: own('syndic_failover') === 'random',
    syndic_mode: own('syndic_mode'),
    user: own('syndic_user') ?? below.get('user'),
    log_level: below.get('log_level'),
    log_file: paths.get('log_file'),
    pidfile: paths.get('pidfile'),
    cachedir: join(textAt(below, 'cachedir') ?? '', 'brine-syndic'),
    sock_dir: below.get('sock_dir'),
  });
  return { opts: opts.update(settings).update(overrides), below, warnings: [...master.warnings, ...minion.warnings] };
}
