import { getSystemErrorMap } from 'node:util';
import { errorMessage } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { PyError, repr, SourceError } from '@brine/values';

type SystemError = NodeJS.ErrnoException & { readonly errno: number; readonly dest?: string };

const KINDS: Readonly<Record<string, string>> = {
  ENOENT: 'FileNotFoundError',
  EEXIST: 'FileExistsError',
  EISDIR: 'IsADirectoryError',
  ENOTDIR: 'NotADirectoryError',
  EACCES: 'PermissionError',
  EPERM: 'PermissionError',
};

/** Where the C library's wording, which operators know, is not Node's. */
const WORDING: Readonly<Record<string, string>> = {
  EEXIST: 'File exists',
  EISDIR: 'Is a directory',
  EXDEV: 'Invalid cross-device link',
  EBUSY: 'Device or resource busy',
};

export function isSystemError(error: unknown): error is SystemError {
  return error instanceof Error && 'syscall' in error && 'errno' in error;
}

/** The cause of a failure, for a user. A system error reads as in Python: `[Errno 28] No space left on device`. */
export function causeOf(error: unknown): string {
  if (error instanceof SourceError) return error.describe();
  if (!isSystemError(error)) return errorMessage(error);
  const text = WORDING[error.code ?? ''] ?? getSystemErrorMap().get(error.errno)?.[1] ?? error.message;
  const paths = [error.path, error.dest].filter((path) => path !== undefined).map(repr);
  const where = paths.length > 0 ? `: ${paths.join(' -> ')}` : '';
  return `[Errno ${Math.abs(error.errno)}] ${text.charAt(0).toUpperCase()}${text.slice(1)}${where}`;
}

export function asPythonError(error: unknown): unknown {
  return isSystemError(error) ? new PyError(KINDS[error.code ?? ''] ?? 'OSError', causeOf(error)) : error;
}

/** Whether this is a fault of the host or of the user's input, and not a bug in Brine. */
export function isExpected(error: unknown): boolean {
  return isSystemError(error) || error instanceof PyError || error instanceof SourceError;
}

/** Runs `action`, and says what was being attempted if it fails. */
export function attempt<T>(
  attempted: string,
  action: () => T,
  Failure: new (message: string) => Error = CommandError,
): T {
  try {
    return action();
  } catch (error) {
    throw isExpected(error) ? new Failure(`${attempted}: ${causeOf(error)}`) : error;
  }
}
