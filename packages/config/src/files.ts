import { readFileSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { errorCode, errorMessage, expandGlob, findUser, statIfExists, UserError } from '@brine/host';
import {
  compileGlob,
  Dict,
  deepUpdate,
  dictAt,
  formatPosition,
  SourceError,
  type SourcePosition,
  textAt,
  textsAt,
  typeName,
  type Value,
} from '@brine/values';
import { type LocatedYaml, loadYamlWithPositions } from '@brine/yaml';

/** The options that a main file and its includes set, before defaults. */
export class ConfigFiles {
  readonly settings: Dict;
  readonly warnings: string[] = [];
  private readonly origins = new Map<Value, () => SourcePosition | undefined>();
  /** The last one read is first. */
  private readonly documents: LocatedYaml[] = [];
  /** The account that the main file tells the daemon to run as. Salt's packages give it the `.d` folder. */
  private daemonUser: string | undefined;

  constructor(mainFile: string, defaultInclude: string) {
    this.settings = this.read(mainFile) ?? new Dict();
    this.daemonUser = textAt(this.settings, 'user');
    const implicit = this.settings.has('default_include')
      ? textsAt(this.settings, 'default_include')
      : [defaultInclude];
    const explicit = this.includePaths(this.settings, mainFile);
    const implicitPaths = implicit.filter(Boolean).flatMap((pattern) => expand(pattern, mainFile));
    // Included files merge deeply with each other, but replace whole options of the file that names them.
    this.settings.update(this.readAll(implicitPaths, [mainFile]));
    this.settings.update(this.readAll(explicit, [mainFile]));
  }

  /** Where an option was last set. */
  locate(key: Value): SourcePosition | undefined {
    return this.origins.get(key)?.();
  }

  /** Where each step of a path into an option was written, in the file that has most of them. */
  trace(path: readonly Value[]): SourcePosition[] {
    const follow = ({ data, locate }: LocatedYaml): SourcePosition[] => {
      const found: SourcePosition[] = [];
      let container: Value | undefined = data;
      for (const step of path) {
        const position = container instanceof Dict || Array.isArray(container) ? locate(container, step) : undefined;
        if (!position) break;
        found.push(position);
        container = container instanceof Dict ? container.get(step) : (container as Value[])[Number(step)];
      }
      return found;
    };
    return this.documents.map(follow).reduce((best, found) => (found.length > best.length ? found : best), []);
  }

  fault(key: Value, reason: string): Error {
    const position = this.locate(key);
    return position ? new SourceError(reason, position) : new UserError(reason);
  }

  warn(key: Value, reason: string): void {
    const position = this.locate(key);
    this.warnings.push(position ? `${formatPosition(position)}: ${reason}` : reason);
  }

  /** Options from the command line, which win over every file. */
  override(overrides: Dict): void {
    this.settings.update(overrides);
    for (const key of overrides.keys()) this.origins.delete(key);
  }

  private includePaths(settings: Dict, file: string): string[] {
    return textsAt(settings, 'include').flatMap((pattern) => {
      const paths = pattern === '' ? [] : expand(pattern, file);
      if (paths.length === 0) this.warn('include', `The include '${pattern}' matches no files`);
      return paths;
    });
  }

  private readAll(paths: readonly string[], ancestors: readonly string[]): Dict {
    const merged = new Dict();
    for (const path of paths) {
      if (ancestors.includes(path) || ancestors.length > MAX_INCLUDE_DEPTH) {
        throw this.fault('include', `The includes form a loop: ${[...ancestors.slice(-3), path].join(' -> ')}`);
      }
      const settings = this.read(path) ?? new Dict();
      settings.update(this.readAll(this.includePaths(settings, path), [...ancestors, path]));
      // A scheduled job replaces its namesake whole, so that the minion's saved copy leaves no keys behind.
      for (const job of dictAt(settings, 'schedule')?.keys() ?? []) dictAt(merged, 'schedule')?.delete(job);
      deepUpdate(merged, settings, true);
    }
    return merged;
  }

  private read(path: string): Dict | undefined {
    const text = this.readTrusted(path);
    if (text === undefined) return undefined;
    const { data, locate } = loadYamlWithPositions(text, path);
    if (data === null) return new Dict();
    if (!(data instanceof Dict)) {
      const reason = `A config file must hold 'option: value' lines, not a ${typeName(data)}`;
      throw new SourceError(reason, { file: path, line: 1, column: 1 });
    }
    this.documents.unshift({ data, locate });
    for (const key of data.keys()) this.origins.set(key, () => locate(data, key));
    return data.copy();
  }

  private readTrusted(path: string): string | undefined {
    try {
      const stats = statIfExists(path);
      if (!stats) return undefined;
      this.checkOwner(path, stats);
      return readFileSync(path, 'utf8');
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw unreadable(path, error);
    }
  }

  /** Whoever can write the config can run anything as the user who reads it. */
  private checkOwner(path: string, { uid, mode }: Stats): void {
    const self = process.geteuid?.();
    const trusted =
      uid === 0 ||
      uid === self ||
      (self === 0 && String(uid) === process.env.SUDO_UID) ||
      (this.daemonUser !== undefined && uid === findUser(this.daemonUser)?.uid);
    if (!trusted) {
      const owner = findUser(uid)?.name ?? uid;
      throw new UserError(`Refusing ${path}: its owner is ${owner}, not root or the user who runs this command`);
    }
    if ((mode & WORLD_WRITABLE_FILE) === WORLD_WRITABLE_FILE) {
      this.warnings.push(`${path} can be changed by every user of this host. Run: chmod o-w ${path}`);
    }
  }
}

/** Ends a loop that symlinks disguise. */
const MAX_INCLUDE_DEPTH = 20;
const WORLD_WRITABLE_FILE = 0o100002;
const READ_FAILURES: Readonly<Record<string, string>> = { EACCES: 'permission denied', EISDIR: 'it is a folder' };

function expand(pattern: string, includingFile: string): string[] {
  const path = resolve(
    dirname(includingFile),
    pattern.replace(/^~(?=\/)/, () => homedir()),
  );
  try {
    return expandGlob(path, compileGlob);
  } catch (error) {
    throw unreadable(path, error);
  }
}

function unreadable(path: string, error: unknown): UserError {
  return new UserError(`Cannot read ${path}: ${READ_FAILURES[errorCode(error) ?? ''] ?? errorMessage(error)}`);
}
