import {
  Commit,
  distinctRemotes,
  faultOf,
  fetchRemote,
  plainPath,
  type Remote,
  readRemotes,
  refsOf,
  resolveRef,
} from '@brine/fileserver';
import { errorMessage, UserError } from '@brine/host';
import { type Context, param } from '@brine/plugin';
import { Dict, textAt, truthy, type Value } from '@brine/values';
import { loadLayers } from '../sls.ts';
import { defineSource, SourceFailure } from '../source.ts';
import { PillarTree } from '../tree.ts';

/** The branch that stands for whichever environment is asked for. */
const ANY_ENV = '__env__';

interface Checkout {
  readonly environment: string;
  readonly folder: string;
  /** A mounted repository has no top file of its own: it only supplies SLS to the others. */
  readonly isMounted: boolean;
}

/** git_pillar: each remote is a pillar tree, with its own top file. */
export const git = defineSource('git', { entries: param.rest() }, (context, { entries }) => {
  const { opts, log } = context;
  const pillarenv = textAt(opts, 'pillarenv');
  const remotes = remotesOf(opts, entries).filter((remote) => !pillarenv || environmentOf(opts, remote) === pillarenv);
  if (opts.get('__role') !== 'master') for (const remote of distinctRemotes(remotes)) fetchRemote(remote, log);
  const checkouts = remotes.flatMap((remote) => checkOut(context, remote) ?? []);
  const errors: string[] = [];
  let data = new Dict();
  for (const { environment, folder } of checkouts.filter(({ isMounted }) => !isMounted)) {
    const beside = checkouts.filter(
      (other) => other.environment === environment && truthy(opts.get('git_pillar_includes')),
    );
    const roots = new Dict([[environment, [...new Set([folder, ...beside.map((other) => other.folder)])]]]);
    const own = context.derive({ opts: opts.copy().set('pillar_roots', roots) });
    const tree = new PillarTree(own, { saltenv: environment }, new Dict(), errors);
    data = tree.mergeAll([data, tree.mergeAll(loadLayers(tree))]);
  }
  return errors.length > 0 ? data.set('_errors', errors) : data;
});

function remotesOf(opts: Dict, entries: Value[]): Remote[] {
  try {
    return readRemotes(opts, 'git_pillar', entries);
  } catch (error) {
    throw error instanceof UserError ? new SourceFailure(errorMessage(error)) : error;
  }
}

const askedFor = (opts: Dict): string => textAt(opts, 'pillarenv') || textAt(opts, 'saltenv') || 'base';

function refOf(opts: Dict, { branch, settings }: Remote): string {
  if (branch !== ANY_ENV) return branch;
  return settings.text('all_saltenvs') || (askedFor(opts) === 'base' ? settings.text('base') : askedFor(opts));
}

function environmentOf(opts: Dict, remote: Remote): string {
  const { branch, settings } = remote;
  const named = branch === ANY_ENV && settings.text('all_saltenvs') ? ANY_ENV : settings.text('env');
  if (named) return named === ANY_ENV ? askedFor(opts) : named;
  return refOf(opts, remote) === settings.text('base') ? 'base' : refOf(opts, remote);
}

function checkOut({ opts, log }: Context, remote: Remote): Checkout | undefined {
  const { id, settings } = remote;
  const refs = refsOf(remote, log);
  if (!refs) throw new SourceFailure(`'${id}' has never been fetched: ${faultOf(remote) ?? 'it is locked'}`);
  const ref = refOf(opts, remote);
  const commit = resolveRef(remote, refs, ref) ?? resolveRef(remote, refs, settings.text('fallback'));
  // With several repositories, it is usual for a branch to exist in only some.
  if (!commit && remote.branch === ANY_ENV && askedFor(opts) !== 'base' && !settings.text('all_saltenvs')) {
    log.warning(`The git_pillar remote '${id}' has no branch or tag ${JSON.stringify(ref)}, and is passed over`);
    return undefined;
  }
  if (!commit) throw new SourceFailure(`'${id}' has no branch or tag '${ref}'`);
  const [root, mountpoint] = [plainPath(settings.text('root')), plainPath(settings.text('mountpoint'))];
  const folder = Commit.of(remote, commit).checkOut(root, mountpoint);
  if (folder === undefined) throw new SourceFailure(`'${id}' has no folder '${root}'`);
  return { environment: environmentOf(opts, remote), folder, isMounted: mountpoint !== '' };
}
