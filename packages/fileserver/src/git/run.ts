import { type SpawnSyncOptions, spawnSync } from 'node:child_process';
import { errorCode, errorMessage, MAX_OUTPUT_BYTES } from '@brine/host';
import { CommandError } from '@brine/plugin';

export interface GitOptions {
  readonly config?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  /** An open file that takes the output. */
  readonly fd?: number;
}

const TIMEOUT_SECONDS = 900;
/** A git hook that calls a runner has these set, for its own repository. */
const OF_ANOTHER_REPOSITORY =
  /^GIT_(?:DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH)$/;

/** Runs git on a bare repository, and gives its output. Throws with git's complaint if it fails. */
export function runGit(repository: string, args: readonly string[], options: GitOptions = {}): Buffer {
  const inherited = Object.entries(process.env).filter(([name]) => !OF_ANOTHER_REPOSITORY.test(name));
  const settings = (options.config ?? []).flatMap((setting) => ['-c', setting]);
  const { pid, error, status, stdout, stderr } = spawnSync('git', [`--git-dir=${repository}`, ...settings, ...args], {
    cwd: '/',
    env: { ...Object.fromEntries(inherited), LC_ALL: 'C', ...options.env },
    input: options.input,
    stdio: ['pipe', options.fd ?? 'pipe', 'pipe'],
    maxBuffer: MAX_OUTPUT_BYTES,
    timeout: TIMEOUT_SECONDS * 1000,
    // In a session of its own, ssh has no terminal to ask questions on, and can be ended along with git.
    detached: true,
  } as SpawnSyncOptions);
  if (errorCode(error) === 'ENOENT') throw new CommandError('git is not installed');
  if (errorCode(error) === 'ETIMEDOUT') {
    endGroup(pid);
    throw new CommandError(`git did not finish in ${TIMEOUT_SECONDS} seconds`);
  }
  if (status !== 0) throw new CommandError(complaint(String(stderr ?? '')) || errorMessage(error ?? 'git was stopped'));
  return stdout as Buffer;
}

function endGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch (error) {
    if (errorCode(error) !== 'ESRCH') throw error;
  }
}

/** Its first lines, as one. A proxy's URL may hold a password. */
function complaint(stderr: string): string {
  const lines = stderr.trim().split(/\r?\n\r?\n/)[0] as string;
  return lines
    .replace(/\s+/g, ' ')
    .replace(/(:\/\/)[^/ ]*@/g, '$1')
    .slice(0, 500);
}
