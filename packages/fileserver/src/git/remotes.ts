import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { UserError } from '@brine/host';
import { Dict, listAt, sequenceItems, str, textAt, textsAt, type Value } from '@brine/values';
import { type Access, readAccess, withoutCredentials } from './access.ts';
import { type GitRole, RemoteSettings } from './settings.ts';

const REF_TYPES = ['branch', 'tag', 'sha'];

/** One entry of `gitfs_remotes`, or of the `git` source of `ext_pillar`. */
export interface Remote {
  readonly role: GitRole;
  /** As it is written, less any credentials: for messages. */
  readonly id: string;
  readonly name: string;
  /** For git_pillar: what stands before the URL. */
  readonly branch: string;
  readonly access: Access;
  readonly refspecs: readonly string[];
  readonly refTypes: readonly string[];
  readonly updateSeconds: number;
  /** Holds its copy. Entries that fetch the same thing share one. */
  readonly folder: string;
  readonly settings: RemoteSettings;
}

/** Apart from Salt's own folders, each of which Salt clears of what it does not know. */
export function gitFolder(opts: Dict, role: GitRole): string {
  return join(textAt(opts, 'cachedir') ?? '', 'brine-git', role);
}

/** Every remote in use. Throws `UserError` if one is malformed. */
export function configuredRemotes(opts: Dict, role: GitRole): Remote[] {
  if (role === 'gitfs') {
    const isOn = textsAt(opts, 'fileserver_backend').some((name) => name === 'gitfs' || name === 'git');
    return isOn ? readRemotes(opts, role, opts.get('gitfs_remotes') ?? []) : [];
  }
  const sources = textsAt(opts, 'exclude_ext_pillar').includes('git') ? [] : (listAt(opts, 'ext_pillar') ?? []);
  return sources.flatMap((source) =>
    source instanceof Dict && source.has('git') ? readRemotes(opts, role, source.get('git') as Value) : [],
  );
}

export function readRemotes(opts: Dict, role: GitRole, entries: Value): Remote[] {
  return (sequenceItems(entries) ?? [entries]).map((entry, index) => {
    const [written, listed] = entry instanceof Dict && entry.size === 1 ? ([...entry][0] as [Value, Value]) : [entry];
    if (typeof written !== 'string' || written.trim() === '') {
      throw new UserError(`The ${role} remote number ${index + 1} must be a URL, with any options indented below it`);
    }
    return readRemote(opts, role, written.trim(), listed);
  });
}

function readRemote(opts: Dict, role: GitRole, written: string, listed: Value | undefined): Remote {
  const [, branch, url = written] = (role === 'git_pillar' && /^(\S+)\s+(.*)$/s.exec(written)) || [];
  const id = written.slice(0, -url.length) + withoutCredentials(url);
  const settings = new RemoteSettings(opts, role, id, listed);
  const refTypes = settings.texts('ref_types').map((type) => type.toLowerCase());
  if (!refTypes.every((type) => REF_TYPES.includes(type))) settings.fail(`ref_types may be ${REF_TYPES.join(', ')}`);
  const access = readAccess(url, settings);
  const refspecs = settings.texts('refspecs');
  const key = createHash('sha256')
    .update(JSON.stringify([access.url, refspecs]))
    .digest('hex')
    .slice(0, 20);
  return {
    role,
    id,
    name: settings.text('name'),
    branch: branch ?? str(settings.general('branch') ?? ''),
    access,
    refspecs,
    refTypes,
    updateSeconds: settings.seconds('update_interval'),
    folder: join(gitFolder(opts, role), 'remotes', key),
    settings,
  };
}

/** One remote for each copy. */
export function distinctRemotes(remotes: readonly Remote[]): Remote[] {
  return remotes.filter((remote) => remotes.find(({ folder }) => folder === remote.folder) === remote);
}

/** A `root` or a `mountpoint`, with no scheme and no slash at either end. */
export function plainPath(written: string): string {
  return written
    .replace(/^\w+:\/\//, '')
    .split('/')
    .filter((name) => name !== '' && name !== '.')
    .join('/');
}
