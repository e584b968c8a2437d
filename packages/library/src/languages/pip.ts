import { chownSync, copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { findUser, readTextIfExists, which } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { Dict, dict, parseJson, sequenceItems, splitLines, str, textAt, truthy } from '@brine/values';
import { runProgramAs } from '../cmd/run-as.ts';
import { isDirectory } from '../file/paths.ts';
import { fetchSource } from '../file/source/index.ts';
import type { PipOptions } from './pip-params.ts';
import { normalizeName } from './requirement.ts';
import { optionWords, type Report, reportOf, wordsOf } from './shared.ts';

/** `bin_env` is a virtual environment, an interpreter or pip itself. Without it, the system's Python serves. */
function pipCommand(binEnv: string | null | undefined): string[] {
  if (binEnv && !isDirectory(binEnv)) {
    if (!which(binEnv)) throw new CommandError(`Access denied to ${binEnv}, could not find a pip binary`);
    return basename(binEnv).includes('python') ? [binEnv, '-m', 'pip'] : [binEnv];
  }
  const names = binEnv
    ? ['python', 'bin/python', 'bin/python3'].map((name) => join(binEnv, name))
    : ['python3', 'python'];
  const python = names.map(which).find(Boolean);
  if (!python) throw new CommandError(`Could not find a pip binary${binEnv ? ` in virtualenv ${binEnv}` : ''}`);
  return [python, '-m', 'pip'];
}

/** One installation of pip, with the options of one call or state. */
export class Pip {
  private readonly context: Context;
  private readonly options: PipOptions;

  constructor(context: Context, options: PipOptions) {
    this.context = context;
    this.options = options;
  }

  run(...args: string[]): Report {
    const { bin_env, user, cwd, env_vars, index_url, extra_index_url } = this.options;
    const [program = '', ...words] = pipCommand(bin_env);
    // These URLs often hold passwords, so they go by the environment and not as arguments.
    const variables = {
      PIP_INDEX_URL: index_url,
      PIP_EXTRA_INDEX_URL: extra_index_url,
      PIP_PROXY: this.proxy(),
      VIRTUAL_ENV: bin_env && isDirectory(bin_env) ? bin_env : undefined,
    };
    const given = Object.entries(variables).flatMap(([name, value]) => (value ? [[name, value]] : []));
    const env = { PIP_DISABLE_PIP_VERSION_CHECK: '1', PIP_NO_INPUT: '1', ...env_vars, ...Object.fromEntries(given) };
    return reportOf(runProgramAs(program, [...words, ...args], { user, cwd: cwd ?? undefined, env }));
  }

  output(...args: string[]): string {
    const { retcode, stdout, stderr } = this.run(...args);
    if (retcode !== 0) throw new CommandError(stderr || stdout);
    return stdout;
  }

  /** The installed versions, by normalized name. */
  list(): Map<string, string> {
    const rows = this.rows(...optionWords({ path: this.options.target ?? null }));
    return new Map(rows.map((row) => [normalizeName(textAt(row, 'name') ?? ''), textAt(row, 'version') ?? '']));
  }

  freeze(): string[] {
    return splitLines(this.output('freeze', '--all'));
  }

  outdated(): { name: string; latest: string; form: string }[] {
    return this.rows('--outdated', ...this.indexWords()).map((row) => ({
      name: textAt(row, 'name') ?? '',
      latest: textAt(row, 'latest_version') ?? '',
      form: textAt(row, 'latest_filetype') ?? '',
    }));
  }

  install(packages: readonly string[], ...more: string[]): Report {
    const { options: o } = this;
    const words = optionWords({
      ...{ upgrade: o.upgrade, 'force-reinstall': o.force_reinstall, 'ignore-installed': o.ignore_installed },
      ...{ 'no-deps': o.no_deps, 'no-binary': o.no_binary?.join(), 'exists-action': o.exists_action },
      ...{ 'no-cache-dir': o.no_cache_dir, 'cache-dir': o.download_cache ?? o.cache_dir, target: o.target },
      ...{
        src: o.source,
        editable: o.editable,
        'global-option': o.global_options,
        'install-option': o.install_options,
      },
    });
    return this.change(['install', ...words, ...this.indexWords(), ...more], packages);
  }

  uninstall(packages: readonly string[]): Report {
    return this.change(['uninstall', '-y'], packages);
  }

  /** Upgrades each outdated package apart, so that one failure does not hold back the rest. */
  upgradeAll(names = this.outdated().map(({ name }) => name)): { changes: Dict; result: boolean; comment: string } {
    const before = this.list();
    const reports = names.map((name) => this.install([name], '--upgrade'));
    const after = this.list();
    const changes = new Dict();
    for (const name of new Set([...after.keys(), ...before.keys()])) {
      const [old = '', fresh = ''] = [before.get(name), after.get(name)];
      if (old !== fresh) changes.set(name, dict({ old, new: fresh }));
    }
    const comment = reports.map(({ stderr }) => stderr).join('');
    return { changes, result: reports.every(({ retcode }) => retcode === 0), comment };
  }

  private rows(...args: string[]): Dict[] {
    const rows = sequenceItems(parseJson(this.output('list', '--format=json', ...args), 'the output of pip list'));
    return (rows ?? []).filter((row) => row instanceof Dict);
  }

  private indexWords(): string[] {
    const { no_index, index_url, extra_index_url, find_links, pre_releases, cert, trusted_host } = this.options;
    if (no_index && (index_url || extra_index_url)) {
      throw new CommandError("'no_index' and ('index_url' or 'extra_index_url') are mutually exclusive.");
    }
    return optionWords({
      'no-index': no_index,
      'find-links': find_links,
      pre: pre_releases,
      cert,
      'trusted-host': trusted_host,
    });
  }

  private proxy(): string | undefined {
    const { proxy } = this.options;
    if (proxy === false) return undefined;
    if (truthy(proxy)) return str(proxy ?? '');
    const [host, port, user, password] = ['host', 'port', 'username', 'password'].map((part) => {
      const value = this.context.opts.get(`proxy_${part}`);
      return truthy(value) ? str(value ?? '') : '';
    });
    const account = user && password ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : '';
    return host && port ? `http://${account}${host}:${port}` : undefined;
  }

  private change(command: readonly string[], packages: readonly string[]): Report {
    const { log, timeout, extra_args, requirements } = this.options;
    const copies: string[] = [];
    try {
      const requirement = requirements?.map((source) => this.requirementsFile(source, copies));
      const extra = (extra_args ?? []).flatMap(wordsOf);
      return this.run(...command, ...optionWords({ log, timeout, requirement }), ...extra, '--', ...packages);
    } finally {
      for (const folder of copies) rmSync(folder, { recursive: true, force: true });
    }
  }

  /** The minion's cache is closed to other users, so a file from the file server is copied, with those that it names. */
  private requirementsFile(source: string, copies: string[]): string {
    if (!source.startsWith('salt://')) return source;
    const folder = mkdtempSync(join(tmpdir(), 'brine-pip-'));
    copies.push(folder);
    const [path = '', query = ''] = source.slice('salt://'.length).split(/(?=\?)/);
    const names = new Set([basename(path)]);
    for (const name of names) {
      const url = `salt://${join(dirname(path), name)}${query}`;
      const cached = fetchSource(this.context, url, { saltenv: this.options.saltenv ?? 'base' });
      if (!cached) throw new CommandError(`pip requirements file '${url}' not found`);
      copyFileSync(cached, join(folder, name));
      for (const [, sibling = ''] of (readTextIfExists(cached) ?? '').matchAll(SIBLING_FILE)) names.add(sibling);
    }
    const owner = this.options.user ? findUser(this.options.user) : undefined;
    if (owner) for (const name of [...names, '']) chownSync(join(folder, name), owner.uid, -1);
    return join(folder, basename(path));
  }
}

const SIBLING_FILE = /^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(?:\.\/)?(\w[\w.-]*)\s*(?:#.*)?$/gm;
