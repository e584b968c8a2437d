import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { findUser, type RunResult, which } from '@brine/host';
import { CommandError, type Context } from '@brine/plugin';
import { splitLines } from '@brine/values';
import { runProgramAs } from '../cmd/run-as.ts';
import { expandUser, isDirectory } from '../file/paths.ts';
import { fetchSource, redactUrl, schemeOf } from '../file/source/index.ts';
import type { Remote } from './credentials.ts';

export function gitUnavailable(): string | undefined {
  return which('git') ? undefined : 'The git execution module cannot be loaded: git unavailable.';
}

export class GitError extends CommandError {
  /** What git said, without the command. */
  readonly complaint: string;

  constructor(complaint: string, command?: readonly string[]) {
    const failure = command && `Command 'git ${command.join(' ')}' failed`;
    super(redactUrl([failure, complaint].filter(Boolean).join(': ')));
    this.complaint = redactUrl(complaint) || this.message;
  }
}

export interface GitSettings {
  /** Relative to the user's home. */
  readonly cwd?: string | null;
  readonly user?: string | null;
  /** Private keys to try in turn. */
  readonly identity?: readonly string[] | null;
  readonly saltenv?: string;
  readonly remote?: Remote;
  /** Options for git itself, which go before the subcommand. */
  readonly git_opts?: readonly string[];
}

/** The subcommands that may reach a remote. Only they get credentials, and pay for loading the user's profile. */
const REMOTE_COMMANDS = new Set(['clone', 'fetch', 'ls-remote', 'pull', 'push', 'submodule']);
/** These fetch too, when large files are stored apart. */
const CHECKOUT_COMMANDS = new Set(['checkout', 'merge', 'reset']);

// Salt checks no host key here. A new host is still let in, but one whose key has changed is not.
const SSH_COMMAND = 'ssh -oBatchMode=yes -oStrictHostKeyChecking=accept-new -i "$GIT_IDENTITY"';

export function inHome(path: string, user: string | null | undefined): string {
  return path.startsWith('/') ? path : resolve(expandUser(`~${user ?? ''}`), path);
}

/** The system's git, in one folder, as one user. */
export class Git {
  readonly cwd: string | undefined;
  private readonly context: Context;
  private readonly settings: GitSettings;

  constructor(context: Context, settings: GitSettings) {
    this.context = context;
    this.settings = settings;
    this.cwd = settings.cwd ? inHome(settings.cwd, settings.user) : undefined;
  }

  /** The same user and credentials, in another folder or in none. */
  at(cwd: string | null): Git {
    return new Git(this.context, { ...this.settings, cwd });
  }

  /** Gives the result whatever the status. */
  attempt(...args: string[]): RunResult {
    const { identity } = this.settings;
    const [command = ''] = args;
    const mayConnect = REMOTE_COMMANDS.has(command) || CHECKOUT_COMMANDS.has(command);
    return identity?.length && mayConnect ? this.tryIdentities(identity, args) : this.launch(args, {});
  }

  /** Gives the output; throws `GitError` if git fails. */
  run(...args: string[]): string {
    return this.checked(args).stdout.trimEnd();
  }

  /** As `run`, for a subcommand that reports on both streams. */
  report(...args: string[]): string {
    const { stdout, stderr } = this.checked(args);
    return redactUrl(stderr + stdout).trimEnd();
  }

  lines(...args: string[]): string[] {
    return splitLines(this.run(...args));
  }

  /** Gives null if git fails. */
  ask(...args: string[]): string | null {
    const { status, stdout } = this.attempt(...args);
    return status === 0 ? stdout.trimEnd() : null;
  }

  private checked(args: readonly string[]): RunResult {
    const result = this.attempt(...args);
    if (result.status === 0) return result;
    throw new GitError(result.stderr.trimEnd() || result.stdout.trimEnd(), [
      ...(this.settings.git_opts ?? []),
      ...args,
    ]);
  }

  private launch(args: readonly string[], env: Record<string, string>): RunResult {
    const { user, remote, git_opts = [] } = this.settings;
    if (this.cwd && !isDirectory(this.cwd)) {
      throw new CommandError(`Specified cwd '${this.cwd}' either not absolute or does not exist`);
    }
    return runProgramAs(which('git') ?? 'git', [...(remote?.options ?? []), ...git_opts, ...args], {
      cwd: this.cwd,
      user,
      login: REMOTE_COMMANDS.has(args[0] ?? ''),
      env: { GIT_TERMINAL_PROMPT: '0', ...remote?.env, ...env },
    });
  }

  private tryIdentities(identities: readonly string[], args: readonly string[]): RunResult {
    const [complaints, missing]: [string[], string[]] = [[], []];
    for (const identity of identities) {
      const result = this.withKeyFile(identity, (path) =>
        this.launch(args, { GIT_IDENTITY: path, GIT_SSH_COMMAND: SSH_COMMAND }),
      );
      // Only a failure to connect is a reason to try another key.
      if (result && (result.status === 0 || !REMOTE_COMMANDS.has(args[0] ?? ''))) return result;
      if (result) complaints.push(result.stderr.trimEnd());
      else missing.push(identity);
    }
    const absent = missing.length > 0 ? `The following identity file(s) were not found: ${missing.join(', ')}` : '';
    const details = [complaints.join('\n'), absent].filter(Boolean).join('\n\n');
    throw new GitError(`Unable to authenticate using identity file:\n\n${details}`);
  }

  /** ssh takes only a key that nobody else can read, so one from the file server gets a private copy. */
  private withKeyFile(identity: string, use: (path: string) => RunResult): RunResult | undefined {
    const path = fetchSource(this.context, expandUser(identity), { saltenv: this.settings.saltenv ?? 'base' });
    if (path === undefined) return undefined;
    if (schemeOf(identity) !== 'salt') return use(path);
    const folder = mkdtempSync(join(tmpdir(), 'brine-git-'));
    try {
      const copy = join(folder, 'key');
      writeFileSync(copy, readFileSync(path), { mode: 0o600 });
      const owner = this.settings.user ? findUser(this.settings.user) : undefined;
      if (owner) for (const each of [copy, folder]) chownSync(each, owner.uid, -1);
      return use(copy);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}
