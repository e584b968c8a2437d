import { type Args, type Param, type Params, param, paramKind } from '@brine/plugin';
import { type Dict, numeric, sequenceItems, str, truthy, type Value } from '@brine/values';
import { toVariables } from '../cmd/params.ts';

/** Salt's `is_true`, by which the text `False` is false. */
export function isTrue(value: Value): boolean {
  if (typeof value === 'string') return value.toLowerCase() === 'true' || Number(value) > 0;
  const number = numeric(value);
  return number === undefined ? truthy(value) : number > 0;
}

export const switchParam = paramKind<boolean, boolean>('a boolean', isTrue);

export const commaListParam = paramKind<string[], string[]>('a list, or text with commas', (value) =>
  (sequenceItems(value)?.map(str) ?? str(value).split(/\s*,\s*/)).filter((item) => item !== ''),
);

const variablesParam = paramKind<Map<string, string>, Dict>('a mapping, or a list of mappings', toVariables);

/** What goes on to the package manager. As in Salt, each passes over the others' options, so one SLS serves all. */
const MANAGER_PARAMS = {
  fromrepo: param.text(null),
  repo: param.text(null),
  skip_verify: param.flag(false),
  downloadonly: param.flag(false),
  download_only: param.flag(false),
  env: variablesParam(null),
  timeout: param.number(null),
  saltenv: param.text('base'),
  verify_ssl: param.flag(true),
  normalize: param.flag(true),
  ignore_epoch: param.flag(null),
  update_holds: param.flag(false),
  // apt
  allow_downgrades: param.flag(false),
  cache_valid_time: param.number(0),
  debconf: param.text(null),
  dist_upgrade: param.flag(null),
  force_conf_new: param.flag(false),
  force_yes: param.flag(false),
  install_recommends: param.flag(null),
  only_upgrade: param.flag(false),
  // dnf and yum
  check_update: param.flag(true),
  disableexcludes: param.text(null),
  disablerepo: commaListParam([]),
  enablerepo: commaListParam([]),
  exclude: commaListParam([]),
  minimal: param.flag(false),
  obsoletes: param.flag(true),
  security: param.flag(false),
  setopt: commaListParam([]),
  advisory_ids: param.unsupported(null, 'use pkg.upgrade with security'),
  branch: param.unsupported(null, 'no current release of yum or dnf has it'),
  diff_attr: param.unsupported(null, 'changes give versions only'),
  // zypper
  resolve_capabilities: param.flag(false),
};

/** `failhard` is only for `pkg.refresh_db`: in a state it means something else. */
export type ManagerOptions = Partial<Args<typeof MANAGER_PARAMS> & { failhard: boolean }>;

/** A function's own parameters, then `**kwargs` with the package manager's options. */
export function withManagerParams<P extends Params>(own: P) {
  const all: Params = { ...own, kwargs: param.ignoredKeywords(), ...MANAGER_PARAMS, ...own };
  return all as P & { kwargs: Param<undefined> } & Omit<typeof MANAGER_PARAMS, keyof P>;
}
