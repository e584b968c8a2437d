import {
  type Args,
  bindArguments,
  type Foresight,
  failed,
  isPlan,
  type Outcome,
  type Params,
  param,
  type StateContext,
  succeeded,
} from '@brine/plugin';
import { compareText, Dict, dict, type Fields, str, toValue, truthy } from '@brine/values';
import { accessOf, accountParam, makeDirectories, modeOrKeepParam, modeParam, requireAccounts } from '../access.ts';
import {
  defineFileState,
  failUnlessAbsolute,
  guarded,
  outcomeOf,
  pathParam,
  type Step,
  warnOfStrays,
  windowsParams,
} from '../define.ts';
import { foresightOf, lackOfAccounts } from '../foresight.ts';
import { exists, isDirectory, isLink, normalizePath } from '../paths.ts';
import { removePath } from '../trees.ts';
import { findUnwanted } from './clean.ts';
import { directoryParams, planDirectory } from './directory.ts';
import { planSymlink, symlinkParams } from './links.ts';
import { planManaged } from './managed.ts';
import { managedParams } from './managed-params.ts';
import { type Layout, layOut, layoutParams, pathsIn } from './recurse-layout.ts';

const params = {
  name: pathParam,
  source: layoutParams.source,
  keep_source: param.flag(true),
  clean: param.flag(false),
  user: accountParam(null),
  group: accountParam(null),
  dir_mode: modeParam(),
  file_mode: modeOrKeepParam,
  sym_mode: modeParam(),
  template: param.value(null),
  context: param.value(null),
  replace: param.flag(true),
  defaults: param.value(null),
  include_empty: layoutParams.include_empty,
  backup: param.value(''),
  include_pat: layoutParams.include_pat,
  exclude_pat: layoutParams.exclude_pat,
  maxdepth: layoutParams.maxdepth,
  keep_symlinks: layoutParams.keep_symlinks,
  force_symlinks: param.flag(false),
  ...windowsParams,
  merge: layoutParams.merge,
  /** Passed on to file.managed. */
  kwargs: param.keywords(),
  owner: accountParam(null),
  check_cmd: param.texts(null),
};
type RecurseArgs = Args<typeof params>;

/** The work for one path. */
type Part = readonly [path: string, step: Step];

function bind<P extends Params>(target: P, given: Fields, passedOn = new Dict()): Args<P> {
  return bindArguments({ name: 'file.recurse', params: target }, [], passedOn.copy().update(dict(given)), () => {});
}

/** With `clean`, something of the wrong kind gives way. */
function replacing(path: string, comment: string, plan: () => Step): Step {
  return {
    comment,
    foresee: () => ({ unknown: `It depends on the removal of ${path}, which is in the way.` }),
    apply() {
      removePath(path);
      return outcomeOf(plan());
    },
  };
}

function planParts(context: StateContext, args: RecurseArgs, { folders, files, links }: Layout): Part[] {
  const owners = { user: args.user ?? args.owner, group: args.group, makedirs: true };
  const planFolder = (name: string): Step => {
    const plan = () => planDirectory(context, bind(directoryParams, { name, ...owners, dir_mode: args.dir_mode }));
    return args.clean && exists(name) && !isDirectory(name)
      ? replacing(name, `Replacing ${name} with a directory`, plan)
      : plan();
  };
  const { keep_source, template, replace, defaults, backup, check_cmd } = args;
  const shared = {
    ...owners,
    mode: args.file_mode,
    keep_source,
    template,
    context: args.context,
    replace,
    defaults,
    backup,
    check_cmd,
  };
  const fileArgs = bind(managedParams, { name: args.name, ...shared }, args.kwargs);
  const planFile = (name: string, source: string): Step => {
    const plan = () => planManaged(context, { ...fileArgs, name, source });
    return args.clean && replace && isDirectory(name)
      ? replacing(name, `Replacing directory ${name} with a file`, plan)
      : plan();
  };
  const planLink = (name: string, target: string): Step =>
    planSymlink(
      context,
      bind(symlinkParams, { name, target, ...owners, force: args.force_symlinks, mode: args.sym_mode }),
    );
  return [
    ...[...folders].sort(compareText).map((path): Part => [path, guarded(() => planFolder(path))]),
    ...[...files].map(([path, source]): Part => [path, guarded(() => planFile(path, source))]),
    ...[...links].map(([path, target]): Part => [path, guarded(() => planLink(path, target))]),
  ];
}

/** One result for all the paths: the worst of theirs, with the comments of those that did not simply succeed. */
function combine(outcomes: readonly (readonly [string, Outcome])[]): Outcome & { changes: Dict } {
  const results = outcomes.map(([, { result }]) => result);
  const sections = outcomes
    .filter(([, { result }]) => result !== true)
    .map(([path, { comment }]) => `\n#### ${path} ####\n${comment}`);
  const changes = outcomes
    .map(([path, outcome]) => [path, toValue(outcome.changes ?? {})] as const)
    .filter(([, each]) => truthy(each));
  return {
    result: results.includes(false) ? false : results.includes(null) ? null : true,
    comment: sections.join('\n').trim(),
    changes: new Dict(changes),
  };
}

function foreseeParts(parts: readonly Part[], removed: string[]): Foresight {
  const seen = parts.map(([path, step]) => ({ path, ...foresightOf(step) }));
  const { changes } = combine(seen.map(({ path, changes }) => [path, { result: true, comment: '', changes }]));
  return {
    changes: removed.length > 0 ? changes.set('removed', removed) : changes,
    files: seen.flatMap(({ files }) => files ?? []),
    inputs: seen.map(({ inputs }) => inputs ?? '').join(''),
    unknown: seen.find(({ unknown }) => unknown)?.unknown,
    failure: seen.find(({ failure }) => failure)?.failure,
  };
}

export const recurse = defineFileState({
  name: 'file.recurse',
  doc: 'Keeps a folder as a copy of one on the file server. Other arguments of file.managed apply to each file.',
  params,
  plan(context, args) {
    if (args.kwargs.has('mode'))
      return failed("'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.");
    const strays = new Dict([...args.kwargs].filter(([key]) => !Object.hasOwn(managedParams, str(key))));
    warnOfStrays(context, 'file.recurse', params, strays, args.template);
    failUnlessAbsolute(args.name);
    const root = normalizePath(args.name);
    const layout = layOut(context, root, args, context.saltenv);
    if (exists(root) && !isDirectory(root)) return failed(`The path ${args.name} exists and is not a directory`);
    const isNew = !isDirectory(root) && !isLink(root);
    if (isNew && pathsIn(layout).length === 0) layout.folders.add(root);
    const parts = planParts(context, args, layout);
    const findStale = () =>
      args.clean ? findUnwanted(context, root, pathsIn(layout), args.exclude_pat) : { all: [], topmost: [] };
    const stale = findStale().all;
    const preview = combine([
      ...parts.map(([path, step]) => [path, isPlan(step) ? { ...step, result: null } : step] as const),
      ...(stale.length > 0 ? [['removed', { result: null, comment: stale.join('\n') }] as const] : []),
    ]);
    if (preview.result === true) return succeeded(`The directory ${args.name} is in the correct state`);
    // A real run goes on with the other files when one cannot be made.
    if (preview.result === false && context.test) return preview;
    const access = accessOf({ user: args.user ?? args.owner, group: args.group, mode: args.dir_mode });
    // Salt does not report the making of the top folder along with its content.
    const reported = parts.filter(([path]) => !(isNew && path === root && parts.length > 1));
    const foresee = (): Foresight => ({
      ...foreseeParts(reported, findStale().topmost),
      comment: `Directory ${args.name} is set to be updated`,
      ...lackOfAccounts(access),
    });
    const apply = (): Outcome => {
      requireAccounts(access);
      makeDirectories(root, access);
      const outcome = combine(reported.map(([path, step]) => [path, outcomeOf(step)]));
      const removed = findStale().topmost.filter(removePath);
      if (removed.length > 0) outcome.changes.set('removed', removed);
      return { ...outcome, comment: outcome.comment || `Recursively updated ${args.name}` };
    };
    return { comment: preview.comment, changes: preview.changes, foresee, apply };
  },
});
