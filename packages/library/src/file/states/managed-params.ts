import { type Args, param } from '@brine/plugin';
import { accountParam, modeOrKeepParam, modeParam } from '../access.ts';
import { pathParam, windowsParams } from '../define.ts';
import { sigBackendParam, signerParams } from '../source/signature.ts';

export const NO_SELINUX = 'SELinux contexts are not managed';

export const leniencyParams = {
  ignore_ordering: param.flag(false),
  ignore_whitespace: param.flag(false),
  ignore_comment_characters: param.texts(null),
};

export const managedParams = {
  name: pathParam,
  source: param.value(null),
  source_hash: param.value(''),
  source_hash_name: param.text(null),
  keep_source: param.flag(true),
  user: accountParam(null),
  group: accountParam(null),
  mode: modeOrKeepParam,
  attrs: param.text(null),
  template: param.value(null),
  makedirs: param.flag(false),
  dir_mode: modeParam(),
  context: param.value(null),
  replace: param.flag(true),
  defaults: param.value(null),
  backup: param.value(''),
  show_changes: param.flag(true),
  create: param.flag(true),
  contents: param.value(null),
  tmp_dir: param.text(null),
  tmp_ext: param.text(''),
  contents_pillar: param.value(null),
  contents_grains: param.value(null),
  contents_newline: param.flag(true),
  contents_delimiter: param.text(':'),
  encoding: param.text(null),
  encoding_errors: param.text('strict'),
  allow_empty: param.flag(true),
  follow_symlinks: param.flag(true),
  check_cmd: param.texts(null),
  skip_verify: param.flag(false),
  selinux: param.unsupported(null, NO_SELINUX),
  ...windowsParams,
  win_perms_reset: param.value(false),
  verify_ssl: param.flag(true),
  use_etag: param.flag(false),
  signature: param.value(null),
  source_hash_sig: param.value(null),
  ...signerParams,
  ...leniencyParams,
  new_file_diff: param.flag(false),
  sig_backend: sigBackendParam,
  kwargs: param.keywords(),
  owner: accountParam(null),
  file_mode: param.value(null),
};

export type ManagedArgs = Args<typeof managedParams>;
