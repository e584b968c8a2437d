import { tmpdir } from 'node:os';
import { hashFile } from '@brine/fileserver';
import { bindArguments, type Context, isPlan, param, StateFailure } from '@brine/plugin';
import { Dict, dict, dictAt, type Fields, str, Tuple, textAt, toValue, truthy, type Value } from '@brine/values';
import { KEEP_MODE } from '../access.ts';
import { isLenient } from '../content.ts';
import { defineFileFunction, guarded, outcomeOf, pathParam, type Step } from '../define.ts';
import { encodeText } from '../encodings.ts';
import { causeOf, isExpected } from '../errors.ts';
import { joinPath } from '../paths.ts';
import { schemeOf } from '../source/index.ts';
import { sigBackendParam, signerParams } from '../source/signature.ts';
import { type FileContext, planContent, planManaged, renderManaged, sourceOf, wantedFile } from '../states/managed.ts';
import { leniencyParams, type ManagedArgs, managedParams } from '../states/managed-params.ts';
import { renderContents, templateVariables } from '../templates.ts';
import { writeContent } from '../write.ts';
import { selinuxParams } from './ownership.ts';

// Salt builds file.managed from these functions, and custom modules call them. Here they are views of the state.

const any = param.value();
const optional = param.value(null);
const accessParams = { user: any, group: any, mode: any, attrs: any };
const renderParams = { context: any, defaults: any };
const diffParams = { ...leniencyParams, new_file_diff: param.flag(false) };
const verifyParams = { verify_ssl: param.flag(true), use_etag: param.flag(false) };

const checkParams = {
  name: pathParam,
  source: any,
  source_hash: any,
  source_hash_name: any,
  ...accessParams,
  template: any,
  ...renderParams,
  saltenv: param.text(),
  contents: optional,
  skip_verify: param.flag(false),
};

type Given = Fields & { readonly saltenv: string; readonly kwargs?: Dict };

/** The state's arguments, from those of a function that has most of them under the same names. */
function asManaged(context: Context, given: Given, test: boolean): [FileContext, ManagedArgs] {
  const { kwargs, ...named } = given;
  const shared = [...dict(named)].filter(([key]) => Object.hasOwn(managedParams, str(key)));
  const all = new Dict([...(kwargs ?? []), ...shared]);
  if (truthy(toValue(given.keep_mode ?? false))) all.set('mode', KEEP_MODE);
  const args = bindArguments({ name: 'file.managed', params: managedParams }, [], all, () => {});
  return [Object.assign(Object.create(context), { saltenv: given.saltenv, test }), args];
}

/** `contents`, and a file that has been fetched already, are taken exactly as they are. */
function planGiven(context: Context, given: Given, test: boolean): Step {
  const [fileContext, args] = asManaged(context, given, test);
  const { contents } = args;
  const bytes = contents instanceof Uint8Array ? Buffer.from(contents) : undefined;
  if (contents !== null) {
    return guarded(() =>
      planContent(
        fileContext,
        wantedFile(args, bytes ?? encodeText(str(contents), args.encoding ?? 'utf-8', args.encoding_errors)),
      ),
    );
  }
  const sum = given.source_sum instanceof Dict ? (textAt(given.source_sum, 'hsum') ?? '') : undefined;
  const fetched = typeof given.sfn === 'string' && given.sfn ? { source: given.sfn, template: null } : {};
  return planManaged(fileContext, { ...args, ...fetched, source_hash: sum ?? args.source_hash });
}

/** The changes that a real run would make, or `(False, why)`. */
function predict(context: Context, given: Given): Dict | Tuple {
  const step = planGiven(context, given, true);
  if (!isPlan(step) && step.result === false) return new Tuple([false, step.comment]);
  const changes = toValue(step.changes ?? {}) as Dict;
  const matters = changes.size > 0 && (isPlan(step) || step.extra === undefined);
  return isLenient(asManaged(context, given, true)[1]) ? new Tuple([matters, changes]) : changes;
}

function getManaged(context: Context, given: Given): Value[] {
  const [fileContext, args] = asManaged(context, given, false);
  if (!truthy(args.source)) return ['', new Dict(), ''];
  const source = sourceOf(fileContext, args);
  const digest = source.digest && dict({ hash_type: source.digest.type, hsum: source.digest.sum });
  if (digest && !truthy(args.template) && schemeOf(source.url) === 'salt') return ['', digest, ''];
  const fetched = source.fetch();
  if (!truthy(args.template))
    return [fetched, digest ?? dict({ hsum: hashFile(fetched, 'sha256'), hash_type: 'sha256' }), ''];
  const template = { engine: str(args.template), saltenv: given.saltenv, variables: templateVariables(args) };
  const path = joinPath(tmpdir(), `__salt.tmp.${crypto.randomUUID()}`);
  writeContent(path, renderManaged(context, args, source.url, fetched, template), { mode: 0o600, durable: false });
  return [path, dict({ hash_type: 'sha256', hsum: hashFile(path, 'sha256') }), ''];
}

export const manageFunctions = [
  defineFileFunction({
    name: 'file.apply_template_on_contents',
    doc: 'Renders a text as a template, with `defaults` and `context` as its variables.',
    params: { contents: param.text(), template: param.text(), ...renderParams, saltenv: param.text() },
    run: (context, args) =>
      renderContents(context, args.contents, {
        engine: args.template,
        saltenv: args.saltenv,
        variables: templateVariables(args),
      }),
  }),
  defineFileFunction({
    name: 'file.get_managed',
    doc: 'Fetches and renders a source. Gives a local path, its digest, and what went wrong, if anything. The caller removes a rendered file.',
    params: {
      name: pathParam,
      template: any,
      source: any,
      source_hash: any,
      source_hash_name: any,
      ...accessParams,
      saltenv: param.text(),
      ...renderParams,
      skip_verify: param.flag(false),
      ...verifyParams,
      source_hash_sig: optional,
      ...signerParams,
      ...leniencyParams,
      sig_backend: sigBackendParam,
      kwargs: param.keywords(),
    },
    run(context, args) {
      try {
        return new Tuple(getManaged(context, args));
      } catch (error) {
        if (isExpected(error) || error instanceof StateFailure) return new Tuple(['', new Dict(), causeOf(error)]);
        throw error;
      }
    },
  }),
  defineFileFunction({
    name: 'file.check_managed',
    doc: 'Whether file.managed would change a file: a result, which is None if so, and a description.',
    params: { ...checkParams, ...selinuxParams, follow_symlinks: param.flag(false), kwargs: param.keywords() },
    run(context, args) {
      const changes = predict(context, args);
      if (changes instanceof Tuple) return changes;
      if (changes.size === 0) return new Tuple([true, `The file ${args.name} is in the correct state`]);
      const lines = [...changes].map(([key, value]) => `${str(key)}: ${str(value)}\n`);
      return new Tuple([null, `The following values are set to be changed:\n${lines.join('')}`]);
    },
  }),
  defineFileFunction({
    name: 'file.check_managed_changes',
    doc: 'The changes that file.managed would make to a file.',
    params: {
      ...checkParams,
      keep_mode: param.flag(false),
      ...selinuxParams,
      verify_ssl: param.flag(true),
      follow_symlinks: param.flag(false),
      ...diffParams,
      kwargs: param.keywords(),
    },
    run: predict,
  }),
  defineFileFunction({
    name: 'file.check_file_meta',
    doc: 'How a file differs from what file.get_managed gave, and from an owner and a mode.',
    params: {
      name: pathParam,
      sfn: any,
      source: any,
      source_sum: any,
      ...accessParams,
      saltenv: param.text(),
      contents: optional,
      ...selinuxParams,
      verify_ssl: param.flag(true),
      follow_symlinks: param.flag(false),
      ...diffParams,
    },
    run: predict,
  }),
  defineFileFunction({
    name: 'file.manage_file',
    doc: "Makes a file match what file.get_managed gave, or `contents`, and gives a state's result.",
    params: {
      name: pathParam,
      sfn: any,
      ret: any,
      source: any,
      source_sum: any,
      ...accessParams,
      saltenv: param.text(),
      backup: any,
      makedirs: param.flag(false),
      template: optional,
      show_changes: param.flag(true),
      contents: optional,
      dir_mode: optional,
      follow_symlinks: param.flag(true),
      skip_verify: param.flag(false),
      keep_mode: param.flag(false),
      encoding: optional,
      encoding_errors: param.text('strict'),
      ...selinuxParams,
      ...verifyParams,
      signature: optional,
      source_hash_sig: optional,
      ...signerParams,
      ...diffParams,
      sig_backend: sigBackendParam,
      kwargs: param.keywords(),
    },
    run(context, args) {
      const { result, comment, changes = {}, extra = {} } = outcomeOf(planGiven(context, args, false));
      const ret = args.ret instanceof Dict && args.ret.size > 0 ? args.ret : dict({ name: args.name });
      const all = (dictAt(ret, 'changes') ?? new Dict()).update(toValue(changes) as Dict);
      return ret.update(dict({ changes: all, comment, result })).update(toValue(extra) as Dict);
    },
  }),
];
