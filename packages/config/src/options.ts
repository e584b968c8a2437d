import { type Dict, dict, type Fields } from '@brine/values';
import { IGNORED, IMPLEMENTED, REFUSED } from './option-table.ts';
import recorded from './salt-defaults.json';

export type Role = 'master' | 'minion';
export type OptionKind = keyof typeof IMPLEMENTED;
export type Support = OptionKind | 'refused' | 'ignored';

/** Options that Salt does not have, and the one default that is stricter than Salt's. */
const OWN_DEFAULTS: Readonly<Record<Role | 'both', Fields>> = {
  both: {
    strict_exit: false,
    fileserver_symlink_targets: [],
    worker_idle_timeout: 20,
    python_interpreter: 'python3',
    python_call_timeout: 3600,
    python_long_tail: false,
    reactor_limits: {},
    returner_log_max_bytes: 2 ** 30,
    returner_log_max_age: 7 * 86_400,
  },
  master: {
    event_length_prefix: false,
    remote_root_key: false,
    syndic_ids: [],
    eauth_max_failures: 5,
    eauth_failure_window: 300,
    max_pending_keys: 10_000,
    master_outage_timeout: 300,
    health: {},
    store_url: null,
    cluster_timeout: 10,
    zmq_heartbeat_ivl: 10_000,
    zmq_heartbeat_timeout: 20_000,
  },
  minion: { minimum_auth_version: 3, sign_pub_messages: true },
};

export function defaultOptions(role: Role): Dict {
  return dict({ ...recorded.both, ...recorded[role], ...OWN_DEFAULTS.both, ...OWN_DEFAULTS[role] });
}

export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

const tables = new Map<Role, Map<string, Support>>();

/** Every option of this role, with what Brine does about it. Any other key is the user's own data. */
export function supportTable(role: Role): ReadonlyMap<string, Support> {
  let table = tables.get(role);
  if (!table) {
    table = new Map();
    const ignored = new Set(words(IGNORED));
    // One pattern for all of them would take each command a millisecond to compile.
    const globs = [...ignored].filter((word) => word.includes('*'));
    const byGlob = new RegExp(`^(?:${globs.join('|').replaceAll('*', '.*')})$`);
    for (const name of saltOptionNames(role)) if (ignored.has(name) || byGlob.test(name)) table.set(name, 'ignored');
    for (const name of words(`${REFUSED.both} ${REFUSED[role]}`)) table.set(name, 'refused');
    for (const [kind, names] of Object.entries(IMPLEMENTED)) {
      for (const name of words(names)) table.set(name, kind as OptionKind);
    }
    // On a minion, such a common word is the user's own data.
    if (role === 'minion') table.delete('health');
    tables.set(role, table);
  }
  return table;
}

/** Options that Salt reads without declaring them. */
const UNRECORDED = ['color_theme', 'gitfs_provider', 'git_pillar_provider'];

export function saltOptionNames(role: Role): string[] {
  return [...Object.keys(recorded.both), ...Object.keys(recorded[role]), ...recorded.withoutDefault, ...UNRECORDED];
}
