import { type Args, param } from '@brine/plugin';
import { environmentParam, listParam } from './shared.ts';

const text = param.text(null);
const flag = param.flag(false);
const list = listParam(null);
const gone = (fallback: false | null) => param.unsupported(fallback, 'pip no longer has this option');

/** Every argument of the pip functions and states. Each takes its own, in its own order, with `pipParams`. */
const PARAMS = {
  ...{ pkgs: list, requirements: list, editable: list, find_links: list, no_binary: list },
  ...{ install_options: list, global_options: list, extra_args: param.list(null), env_vars: environmentParam(null) },
  ...{ bin_env: text, pip_bin: text, user: text, cwd: text, log: text, cert: text, trusted_host: text },
  ...{ index_url: text, extra_index_url: text, target: text, source: text, exists_action: text },
  ...{ cache_dir: text, download_cache: text, proxy: param.value(null), timeout: param.integer(null) },
  ...{ no_index: flag, upgrade: flag, force_reinstall: flag, ignore_installed: flag, no_deps: flag },
  ...{ pre_releases: flag, no_cache_dir: flag, disable_version_check: flag, saltenv: param.text('base') },
  // Salt streams the output to its log with this; the result is the same.
  use_vt: flag,
  ...{ use_wheel: gone(false), no_use_wheel: gone(false), no_install: gone(false), no_download: gone(false) },
  ...{ allow_all_external: gone(false), process_dependency_links: gone(false), mirrors: gone(null) },
  ...{
    build: gone(null),
    download: gone(null),
    allow_external: gone(null),
    allow_unverified: gone(null),
    repo: gone(null),
  },
  kwargs: param.ignoredKeywords(),
};

type Words<S extends string> = S extends `${infer First} ${infer Rest}` ? First | Words<Rest> : S;

/** The parameters that these words name, in that order. */
export function pipParams<const S extends string>(...lines: S[]): Pick<typeof PARAMS, Words<S> & keyof typeof PARAMS> {
  const names = lines.flatMap((line) => line.split(' ')) as (keyof typeof PARAMS)[];
  return Object.fromEntries(names.map((name) => [name, PARAMS[name]])) as typeof PARAMS;
}

export type PipOptions = Partial<Args<typeof PARAMS>>;
