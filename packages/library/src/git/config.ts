import { CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict } from '@brine/values';
import { Git, GitError, gitUnavailable } from './git.ts';
import { account, commaListParam, ignore_retcode, keywordsOnly, output_encoding } from './params.ts';
import { appendAt } from './queries.ts';

const [NO_MATCH, AMBIGUOUS, BAD_PATTERN] = [1, 5, 6];

/** The settings of one repository, or a user's global ones. */
export class GitConfig {
  private readonly git: Git;
  private readonly command: string[];

  constructor(context: Context, place: { cwd: string | null; user: string | null; global: boolean }) {
    if (place.cwd === null && !place.global) throw new InvocationError("'cwd' argument required unless global=True");
    this.git = new Git(context, place);
    this.command = ['config', place.global ? '--global' : '--local'];
  }

  /** Null when the key is not set. */
  get(key: string): string[] | null {
    return this.read('--get-all', '--', key);
  }

  /** The values that match, by key. */
  search(keyPattern: string, valuePattern: string | null): Dict {
    const found = new Dict();
    for (const entry of this.read('--get-regexp', '--', keyPattern, ...optional(valuePattern)) ?? []) {
      const [key = '', value] = entry.split(/\n(.*)/s);
      if (value !== undefined) appendAt(found, key, value);
    }
    return found;
  }

  set(key: string, values: readonly string[], add = false): void {
    for (const [index, value] of values.entries()) {
      const { status, stderr } = this.git.attempt(
        ...this.command,
        add || index > 0 ? '--add' : '--replace-all',
        '--',
        key,
        value,
      );
      // The value may be a secret, so the command is not quoted.
      if (status !== 0) throw new GitError(stderr.trimEnd());
    }
  }

  unset(key: string, valuePattern: string | null, all: boolean): void {
    const action = all ? '--unset-all' : '--unset';
    const { status, stderr } = this.git.attempt(...this.command, action, '--', key, ...optional(valuePattern));
    if (status === 0) return;
    if (status === NO_MATCH) throw new CommandError('Section or key is invalid');
    if (status === BAD_PATTERN) throw new CommandError('The value_regex is invalid');
    if (status !== AMBIGUOUS) {
      throw new CommandError(`Failed to unset key '${key}', git config returned exit code ${status}; ${stderr.trim()}`);
    }
    if (this.get(key) === null) throw new CommandError(`Key '${key}' does not exist`);
    const pattern = valuePattern === null ? '' : ' and value_regex matches multiple values';
    throw new CommandError(`Multiple values exist for key '${key}'${pattern}`);
  }

  private read(...args: string[]): string[] | null {
    const { status, stdout, stderr } = this.git.attempt(...this.command, '--null', ...args);
    if (status === NO_MATCH) return null;
    if (status !== 0) throw new GitError(stderr.trimEnd(), [...this.command, ...args]);
    return stdout.split('\0').slice(0, -1);
  }
}

export const optional = (word: string | null): string[] => (word === null ? [] : [word]);

const key = param.text();
const value_regex = param.text(null);
const flag = param.flag(false);
const place = { cwd: param.text(null), ...account, ignore_retcode, output_encoding, ...keywordsOnly, global: flag };

const get = defineFunction({
  name: 'git.config_get',
  doc: "Gives a key's last value, or with `all` every value, from a repository's or the global configuration.",
  params: { key, ...place, all: flag },
  unavailable: gitUnavailable,
  run(context, args) {
    const values = new GitConfig(context, args).get(args.key);
    if (values === null && !args.ignore_retcode) context.job.retcode = NO_MATCH;
    return args.all ? values : (values?.at(-1) ?? null);
  },
});

const search = defineFunction({
  name: 'git.config_get_regexp',
  aliases: ['git.config_get_regex'],
  doc: 'Gives the values of every key that matches a regular expression.',
  params: { key, value_regex, ...place },
  unavailable: gitUnavailable,
  run(context, args) {
    const found = new GitConfig(context, args).search(args.key, args.value_regex);
    if (found.size === 0 && !args.ignore_retcode) context.job.retcode = NO_MATCH;
    return found;
  },
});

export const valueParams = { value: param.text(null), multivar: commaListParam(null) };

export function wantedValues({ value, multivar }: { value: string | null; multivar: string[] | null }): string[] {
  if (value !== null && multivar !== null) throw new InvocationError("Only one of 'value' and 'multivar' is permitted");
  if (value === null && multivar === null) throw new InvocationError("One of 'value' and 'multivar' is required");
  return multivar ?? optional(value);
}

const set = defineFunction({
  name: 'git.config_set',
  doc: 'Sets a key to one value or to several, or with `add` gives it another. Returns its values.',
  params: { key, ...valueParams, ...place, add: flag },
  unavailable: gitUnavailable,
  run(context, args) {
    const config = new GitConfig(context, args);
    config.set(args.key, wantedValues(args), args.add);
    return config.get(args.key);
  },
});

const unset = defineFunction({
  name: 'git.config_unset',
  doc: "Removes a key's value, or with `all` every value that matches.",
  params: { key, value_regex, ...place, all: flag },
  unavailable: gitUnavailable,
  run(context, args) {
    new GitConfig(context, args).unset(args.key, args.value_regex, args.all);
    return true;
  },
});

export const configFunctions = [get, search, set, unset];
