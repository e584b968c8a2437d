import { rmSync, statSync } from 'node:fs';
import { cachePath, parseSaltUrl } from '@brine/fileserver';
import { type Context, failed, type StateContext, StateFailure, succeeded } from '@brine/plugin';
import { type Dict, dict, str, truthy } from '@brine/values';
import { accessOf, formatMode, KEEP_MODE } from '../access.ts';
import { type Content, hasDigest } from '../content.ts';
import { defineFileState, failUnlessAbsolute, guarded, mapOutcome, type Step, warnOfStrays } from '../define.ts';
import { planFile, type WantedFile } from '../file-plan.ts';
import { exists, isFile, isLink, reachableStats } from '../paths.ts';
import {
  forgetDownload,
  HashMismatch,
  isRemote,
  localPathOf,
  openSource,
  redactUrl,
  type Source,
} from '../source/index.ts';
import { signatureCheck } from '../source/signature.ts';
import { BadSignature, UnusableSource } from '../source/verified.ts';
import { renderSource, type Template, templateVariables } from '../templates.ts';
import { accumulatedFor } from './accumulated.ts';
import { contentsOrigin, inlineContents } from './managed-contents.ts';
import { type ManagedArgs, managedParams } from './managed-params.ts';

/** As much of a state's context as the `file` functions can supply too. */
export type FileContext = Context & Pick<StateContext, 'saltenv' | 'test'>;

export const managed = defineFileState({
  name: 'file.managed',
  doc: 'Keeps a file as a source, a template or the given contents say, with an owner and a mode.',
  params: managedParams,
  resultOrder: ['changes', 'comment', 'name', 'result'],
  plan(context, args) {
    warnOfStrays(context, 'file.managed', managedParams, args.kwargs, args.template);
    if (args.file_mode !== null) {
      context.warn("The 'file_mode' argument will be ignored.  Please use 'mode' instead to set file permissions.");
    }
    return planManaged(context, args);
  },
});

export function planManaged(context: FileContext, args: ManagedArgs): Step {
  return guarded(() => {
    const { name } = args;
    const hasContent = contentsOrigin(args) !== undefined || truthy(args.source);
    const variables = templateVariables(args);
    const template = truthy(args.template)
      ? { engine: str(args.template), saltenv: context.saltenv, variables }
      : undefined;
    const contents = inlineContents(context, args, template);
    if (!args.create && !isFile(name)) return succeeded(`File ${name} is not present and is not set for creation`);
    failUnlessAbsolute(name);
    const existing = reachableStats(name);
    if (existing?.isDirectory()) return failed(`Specified target ${name} is a directory`);
    if (existing && !(args.replace && hasContent)) return planAccessOnly(context, wantedFile(args, undefined));
    if (truthy(args.source)) return planFromSource(context, args, template);
    return planContent(context, wantedFile(args, contents));
  }, 'Unable to manage file: ');
}

export function wantedFile(args: ManagedArgs, content: Content | undefined, keptMode?: string): WantedFile {
  const mode = args.mode === KEEP_MODE ? keptMode : args.mode;
  return {
    name: args.name,
    content,
    isCopy: truthy(args.source),
    access: accessOf({ user: args.user ?? args.owner, group: args.group, mode }),
    attrs: args.attrs,
    followLinks: args.follow_symlinks,
    makedirs: args.makedirs,
    dirMode: args.dir_mode,
    backup: args.backup,
    showChanges: args.show_changes,
    newFileDiff: args.new_file_diff,
    leniency: args,
    check: { commands: args.check_cmd?.filter(Boolean) ?? [], folder: args.tmp_dir, suffix: args.tmp_ext },
  };
}

export function planContent(context: FileContext, wanted: WantedFile): Step {
  const { name } = wanted;
  const { changes, isMinor, foresee: seeFile, apply } = planFile(context, wanted);
  if (changes.size === 0) return succeeded(`${context.test ? 'The file' : 'File'} ${name} is in the correct state`);
  if (changes.has('attrs')) changes.set('attrs', wanted.attrs ?? null);
  const caveat = 'Note: No changes made, actual changes may\nbe different due to other states.';
  const comment = `The file ${name} is set to be changed\n${caveat}`;
  const foresee = () => ({
    ...seeFile(),
    comment: `The file ${name} is set to be ${exists(name) ? 'changed' : 'created'}`,
  });
  // A plan has no place for `skip_req`.
  if (isMinor && context.test) return { result: null, comment, changes, foresee, extra: { skip_req: true } };
  return { comment, changes, foresee, apply };
}

/** For a file that exists, and whose content is right or is not to be replaced. */
function planAccessOnly(context: FileContext, wanted: WantedFile): Step {
  const { name, access } = wanted;
  const { changes, foresee, apply } = planFile(context, { ...wanted, leniency: undefined });
  const unchanged = context.test
    ? `File ${name} not updated`
    : `File ${name} exists with proper permissions. No changes made.`;
  if (changes.size === 0) return succeeded(unchanged);
  const modes = `${access.mode} from its current state of ${formatMode(statSync(name).mode)}`;
  const comment = changes.has('mode') ? `File ${name} will be updated with permissions ${modes}` : unchanged;
  return { comment, changes, foresee, apply: () => ({ ...apply(), comment: '' }) };
}

export function sourceOf(context: FileContext, args: ManagedArgs): Source {
  return openSource(context, {
    source: args.source,
    sourceHash: args.source_hash,
    sourceHashName: args.source_hash_name,
    destination: args.name,
    saltenv: context.saltenv,
    skipVerify: args.skip_verify,
    verifySsl: args.verify_ssl,
    useEtag: args.use_etag,
    signature: signatureCheck(args.signature, args),
    hashSignature: signatureCheck(args.source_hash_sig, args),
  });
}

function planFromSource(context: FileContext, args: ManagedArgs, template: Template | undefined): Step {
  const { name } = args;
  const source = openFor(context, args);
  const keptMode = args.mode === KEEP_MODE ? modeOfSource(context, source.url) : undefined;
  const isReplacedLink = !args.follow_symlinks && isLink(name);
  // A file that already has the source's digest needs no transfer.
  if (!template && source.digest && !isReplacedLink && isFile(name) && hasDigest(name, source.digest)) {
    if (isRemote(source.url)) return planAccessOnly(context, wantedFile(args, undefined));
    return planContent(context, wantedFile(args, { path: name }, keptMode));
  }
  const path = fetchFor(name, source);
  const content = template ? renderManaged(context, args, source.url, path, template) : { path };
  const step = planContent(context, wantedFile(args, content, keptMode));
  if (args.keep_source) return step;
  return mapOutcome(step, (outcome) => {
    discardSource(context, source.url);
    return outcome;
  });
}

/** Salt words these failures without the usual preamble in a dry run. */
function openFor(context: FileContext, args: ManagedArgs): Source {
  try {
    return sourceOf(context, args);
  } catch (error) {
    throw context.test && error instanceof UnusableSource ? new StateFailure(error.message) : error;
  }
}

function fetchFor(name: string, source: Source): string {
  try {
    return source.fetch();
  } catch (error) {
    if (error instanceof BadSignature) throw new StateFailure(error.message);
    if (!(error instanceof HashMismatch)) throw error;
    if (!exists(name)) throw new StateFailure(new HashMismatch(name, error.digest, error.actual).message);
    const hint =
      "If the 'source_hash' value refers to a remote file with multiple possible matches, then it may be necessary to set 'source_hash_name'.";
    throw new StateFailure(`${error.message}. ${hint}`);
  }
}

export function renderManaged(
  context: Context,
  args: ManagedArgs,
  url: string,
  path: string,
  template: Template,
): Buffer {
  const { name, user, group, attrs } = args;
  const mode = args.mode === KEEP_MODE ? null : args.mode;
  const variables: Dict = dict({ name, source: redactUrl(url), user: user ?? args.owner, group, mode, attrs });
  variables
    .update(args.kwargs)
    .update(template.variables)
    .update(dict({ accumulator: accumulatedFor(context, name) }));
  return renderSource(context, url, path, { ...template, variables });
}

function modeOfSource(context: FileContext, source: string): string | undefined {
  if (isRemote(source)) return undefined;
  const url = parseSaltUrl(source);
  const file = url ? context.files.describe(url.path, url.saltenv ?? context.saltenv) : statSync(localPathOf(source));
  return file?.mode === undefined ? undefined : formatMode(file.mode);
}

/** Removes the cached copy, and never the source itself. */
function discardSource({ opts, saltenv }: FileContext, source: string): void {
  const url = parseSaltUrl(source);
  if (url) rmSync(cachePath(opts, `files/${url.saltenv ?? saltenv}`, url.path), { force: true });
  else if (isRemote(source)) forgetDownload(opts, source, saltenv);
}
