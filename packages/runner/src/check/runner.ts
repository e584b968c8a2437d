import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { defaultOptions } from '@brine/config';
import { backendNames, gitFolder } from '@brine/fileserver';
import { statIfExists } from '@brine/host';
import { type Args, CommandError, InvocationError, param } from '@brine/plugin';
import { Dict, dict, textAt, truthy } from '@brine/values';
import { defineRunner, type RunnerContext } from '../context.ts';
import { fittingTarget, knownMinions } from '../minions.ts';
import { readGrainsFolder } from './grains-files.ts';
import { checkPillar } from './pillar.ts';
import { checkFleet } from './report.ts';
import { atRevision, findRepository } from './revisions.ts';
import { type Minion, Site } from './site.ts';

const params = {
  tgt: param.value('*'),
  tgt_type: param.text('glob'),
  sls: param.texts(null),
  saltenv: param.text(null),
  pillarenv: param.text(null),
  grains: param.text(null),
  file_root: param.texts(null),
  pillar_root: param.texts(null),
  before: param.text(null),
  after: param.text(null),
  repo: param.text(null),
  known: param.texts([]),
  ext_pillar: param.flag(false),
  unmask: param.flag(false),
};
type CheckArgs = Args<typeof params>;

const split = (lists: readonly string[]): string[] => lists.flatMap((list) => list.split(',')).map((one) => one.trim());

export const checkTrees = defineRunner({
  name: 'state.check',
  doc: 'Compiles pillar and the highstate, or `sls`, for each minion of a target from its cached grains, without contacting it or running anything, and reports errors, warnings and what it could not judge. `grains` is a folder of grains files to use instead, and needs no master; `file_root` and `pillar_root` replace the configured trees. With the git revision `before`, it also says what the work tree, or the revision `after`, changes for each minion. `known` are globs for further functions and states that minions have. `ext_pillar` lets it run the command, HTTP and database sources of pillar.',
  outputter: 'check',
  params,
  run(context, args) {
    if (args.repo !== null && (args.before ?? args.after) === null)
      throw new InvocationError("'repo' needs a revision");
    const scratch = mkdtempSync(join(tmpdir(), 'brine-check-'));
    try {
      const report = check(context, args, scratch);
      if (truthy(report.get('warnings'))) context.flagProblem();
      return report;
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  },
});

function check(context: RunnerContext, args: CheckArgs, scratch: string): Dict {
  const { saltenv, pillarenv, before, after } = args;
  // With the defaults, and so with no extension, whose loading would run it.
  const builtIn = context.masterMinion(defaultOptions('minion').set('extension_modules', scratch), new Dict());
  const { opts } = context.masterMinion(rootsOf(args), new Dict());
  requireCopies(opts);
  const settings = {
    builtIn,
    environments: { saltenv, pillarenv },
    sls: args.sls && split(args.sls),
    known: split(args.known),
    asksServices: args.ext_pillar,
  };
  const siteAt = (revision: string | null, name: string): Site =>
    new Site({
      ...settings,
      opts: revision === null ? opts : atRevision(opts, findRepository(opts, args.repo), revision, join(scratch, name)),
    });
  const site = siteAt(after, 'after');
  requireTop(site);
  const minions = minionsOf(context, site, args);
  if (!minions.some(({ grains }) => grains.size > 0)) {
    throw new CommandError('No minion with known grains matches the target, so nothing was checked');
  }
  const isWholeFleet = args.tgt === '*' && saltenv === null && pillarenv === null;
  return checkFleet(site, before === null ? undefined : siteAt(before, 'before'), { ...args, minions, isWholeFleet });
}

/** Folders that are named stand for the whole of a tree, in the environment that is checked. */
function rootsOf({ file_root, pillar_root, saltenv, pillarenv }: CheckArgs): Dict {
  const roots = (folders: readonly string[], environment: string | null): Dict => {
    const paths = split(folders).map((folder) => resolve(folder));
    const missing = paths.find((path) => !statIfExists(path)?.isDirectory());
    if (missing !== undefined) throw new CommandError(`${missing} is not a folder`);
    return new Dict([[environment ?? 'base', paths]]);
  };
  return dict({
    ...(file_root && { file_roots: roots(file_root, saltenv), fileserver_backend: ['roots'] }),
    ...(pillar_root && { pillar_roots: roots(pillar_root, pillarenv) }),
  });
}

function requireCopies(opts: Dict): void {
  if (
    backendNames(opts).includes('gitfs') &&
    truthy(opts.get('gitfs_remotes')) &&
    !statIfExists(gitFolder(opts, 'gitfs'))
  ) {
    throw new CommandError('There is no copy of gitfs_remotes here. Name a clone with file_root.');
  }
}

/** A wrong folder must not pass for a tree with nothing wrong. */
function requireTop({ files, sls, masterOpts }: Site): void {
  const top = (textAt(masterOpts, 'state_top') ?? 'top.sls').replace(/^(?:salt:\/\/|\/)/, '');
  if (sls || ['base', ...files.environments()].some((saltenv) => files.fetch(top, saltenv) !== undefined)) return;
  throw new CommandError(`The state tree has no ${top}. Name the tree with file_root, or the files to check with sls.`);
}

function minionsOf(context: RunnerContext, site: Site, { grains, tgt, tgt_type }: CheckArgs): Minion[] {
  if (grains === null) return knownMinions(context, tgt, tgt_type);
  const withPillar = readGrainsFolder(grains).map((minion) => ({
    ...minion,
    // Compiled only for a target that asks for it.
    get pillar() {
      return checkPillar(site, minion).data;
    },
  }));
  return fittingTarget(context, withPillar, tgt, tgt_type);
}
