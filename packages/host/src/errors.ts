/** The system's code for a failure, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error ? (error as NodeJS.ErrnoException).code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Gives undefined when `action` fails only because a path does not exist. */
export function unlessMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    const code = errorCode(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** A fault that the operator can mend. Commands print its message as one line, with no stack. */
export class UserError extends Error {
  readonly exitCode: number;
  constructor(message: string, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** A fault in the config. `path` leads from an option's name to the key or index at fault, which gives its file and line. */
export class OptionError extends UserError {
  readonly path: readonly (string | number)[];
  constructor(path: OptionError['path'], message: string) {
    super(message);
    this.path = path;
  }
}
