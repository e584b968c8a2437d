import { compileGlob, compileRegex, type Dict, PyError, str, truthy, type Value } from '@brine/values';
import { type Refs, resolveRef } from './mirror.ts';
import { plainPath, type Remote } from './remotes.ts';

/** What `saltenv` or `gitfs_saltenv` says of each environment. */
type Overrides = Map<string, Dict>;

const PER_ENVIRONMENT = ['ref', 'root', 'mountpoint'];

/** How the branches and tags of one gitfs remote become environments. */
export class Environments {
  readonly remote: Remote;
  readonly fallback: string;
  private readonly overrides: Overrides[];
  private readonly base: string;
  /** Whether a branch or a tag is, by itself, the environment of its name. */
  private readonly mapsByName: boolean;
  private readonly isExposed: (saltenv: string) => boolean;

  constructor(remote: Remote) {
    const { settings } = remote;
    this.remote = remote;
    this.fallback = settings.text('fallback');
    this.overrides = [settings.own.get('saltenv'), settings.general('saltenv')].map((value) =>
      this.readOverrides(value),
    );
    const ownBase = this.overrides[0]?.get('base')?.get('ref');
    this.base = ownBase === undefined ? settings.text('base') : str(ownBase);
    this.mapsByName = !settings.flag('disable_saltenv_mapping');
    const [allowed, denied] = [
      settings.texts('saltenv_whitelist').map(nameTest),
      settings.texts('saltenv_blacklist').map(nameTest),
    ];
    this.isExposed = (name) =>
      !denied.some((test) => test(name)) && (allowed.length === 0 || allowed.some((test) => test(name)));
  }

  names(refs: Refs): string[] {
    const mapped = this.overrides
      .flatMap((all) => [...all.keys()])
      .filter((name) => this.override(name, 'ref') !== undefined);
    const taken = new Set([this.base, ...mapped.map((name) => this.override(name, 'ref'))]);
    const plain = Object.keys(refs).flatMap((key) => {
      const [type = '', name = ''] = key.split(/\/(.*)/);
      return this.mapsByName && this.remote.refTypes.includes(type) && !taken.has(name) ? [name] : [];
    });
    const base = resolveRef(this.remote, refs, this.base) ? ['base'] : [];
    return [...base, ...mapped, ...plain].filter(this.isExposed);
  }

  /** The object that holds an environment, if the remote has one. */
  objectFor(refs: Refs, saltenv: string): string | undefined {
    const named = saltenv === 'base' ? this.base : (this.override(saltenv, 'ref') ?? (this.mapsByName ? saltenv : ''));
    const ref = this.remote.settings.text('all_saltenvs') || named;
    if (!ref || !this.isExposed(saltenv)) return undefined;
    return resolveRef(this.remote, refs, ref) ?? resolveRef(this.remote, refs, this.fallback);
  }

  /** With a slash at its end, unless it is empty. */
  prefix(saltenv: string, kind: 'root' | 'mountpoint'): string {
    const path = plainPath(this.override(saltenv, kind) ?? this.remote.settings.text(kind));
    return path && `${path}/`;
  }

  private override(saltenv: string, key: string): string | undefined {
    const value = this.overrides.map((all) => all.get(saltenv)?.get(key)).find((found) => found !== undefined);
    return value === undefined ? undefined : str(value);
  }

  private readOverrides(value: Value | undefined): Overrides {
    const { settings } = this.remote;
    const entries = value !== undefined && truthy(value) ? [...settings.mapping(value, 'saltenv')] : [];
    return new Map(
      entries.map(([name, listed]) => {
        const options = settings.mapping(listed, `the options of the saltenv '${str(name)}'`);
        const unknown = options.keys().find((key) => !PER_ENVIRONMENT.includes(str(key)));
        if (unknown !== undefined)
          settings.fail(`a saltenv takes ${PER_ENVIRONMENT.join(', ')}, not '${str(unknown)}'`);
        return [str(name), options];
      }),
    );
  }
}

/** An entry of a whitelist or blacklist is a glob, and a regular expression too if it can be one. */
function nameTest(pattern: string): (name: string) => boolean {
  const matchesGlob = compileGlob(pattern);
  try {
    const regex = compileRegex(`\\A${pattern}\\Z`);
    return (name) => matchesGlob(name) || Boolean(regex.search(name));
  } catch (error) {
    if (error instanceof PyError) return matchesGlob;
    throw error;
  }
}
