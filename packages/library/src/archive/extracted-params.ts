import { type Args, type Param, param, StateFailure } from '@brine/plugin';
import { accountParam } from '../file/access.ts';
import { sigBackendParam, signerParams } from '../file/source/signature.ts';
import { guessFormat } from './members.ts';

const DEFAULT_TRIM = 100;

export const trimParam: Param<number | false> = {
  ...param.value(false),
  typeLabel: 'a boolean or a number of lines',
  convert: (value) => (value === true ? DEFAULT_TRIM : (value && param.integer().convert(value)) || false),
};

export const extractedParams = {
  name: param.text(),
  source: param.value(),
  source_hash: param.text(null),
  source_hash_name: param.text(null),
  source_hash_update: param.flag(false),
  skip_files_list_verify: param.flag(false),
  skip_verify: param.flag(false),
  password: param.text(null),
  options: param.text(null),
  list_options: param.text(null),
  force: param.flag(false),
  overwrite: param.flag(false),
  clean: param.flag(false),
  clean_parent: param.flag(false),
  user: accountParam(null),
  group: accountParam(null),
  if_missing: param.text(null),
  trim_output: trimParam,
  use_cmd_unzip: param.flag(null),
  extract_perms: param.flag(true),
  enforce_toplevel: param.flag(true),
  enforce_ownership_on: param.text(null),
  archive_format: param.text(null),
  use_etag: param.flag(false),
  signature: param.value(null),
  source_hash_sig: param.value(null),
  ...signerParams,
  sig_backend: sigBackendParam,
  kwargs: param.ignoredKeywords(),
  keep_source: param.flag(null),
  keep: param.flag(null),
};

export type ExtractedArgs = Args<typeof extractedParams>;

/** The archive's format, once the other arguments are known to suit it. */
export function chooseFormat(args: ExtractedArgs, source: string): 'tar' | 'zip' {
  const format = args.archive_format?.toLowerCase() || guessFormat(source.replace(/[?#].*/s, ''));
  if (format === undefined) {
    throw new StateFailure(
      "Could not guess archive_format from the value of the 'source' argument. Please set this archive_format to one " +
        'of the following: tar, rar, zip',
    );
  }
  if (format === 'rar') throw new StateFailure('rar archives are not supported');
  if (format !== 'tar' && format !== 'zip') {
    throw new StateFailure(
      `Invalid archive_format '${format}'. Either set it to a supported value (tar, rar, zip) or remove this ` +
        'argument and the archive format will be guessed based on file extension.',
    );
  }
  if (format === 'tar' && args.password) {
    throw new StateFailure("The 'password' argument is only supported for zip archives");
  }
  if (format === 'zip' && args.options && args.use_cmd_unzip === false) {
    throw new StateFailure(
      "'use_cmd_unzip' cannot be set to False if CLI options are being specified (via the 'options' argument). " +
        "Either remove 'use_cmd_unzip', or set it to True.",
    );
  }
  return format;
}
