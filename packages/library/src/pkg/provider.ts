import type { RunResult } from '@brine/host';
import type { Context } from '@brine/plugin';
import type { Dict, Value } from '@brine/values';
import type { ManagerOptions } from './params.ts';

/** Versions by package name. Only rpm installs several of one package. */
export type Versions = ReadonlyMap<string, readonly string[]>;

export interface Inventory {
  readonly installed: Versions;
  /** Removed, with configuration files left behind. */
  readonly removed: Versions;
  /** Installed, but selected to be purged. */
  readonly doomed: Versions;
}

/** A package to act on. `version` is exact. */
export interface Target {
  readonly name: string;
  readonly version?: string | undefined;
  /** A package file on this host, in place of the repositories. */
  readonly file?: string;
}

export interface InstallTarget extends Target {
  readonly action: 'install' | 'downgrade' | 'reinstall';
}

export interface Holds {
  /** Whether `pkg.install` may change a held package even without `update_holds`. */
  readonly yieldToInstall: boolean;
  /** How a comment on releasing a package ends. */
  readonly wording: { readonly planned: string; readonly done: string; readonly needless: string };
  /** Why packages cannot be held on this host. */
  unavailable?(context: Context): string | undefined;
  list(context: Context): string[];
  /** Gives the change, or undefined if the package manager would not make it. */
  set(context: Context, name: string, held: boolean): { old: Value; new: Value } | undefined;
}

/** Where packages come from. `repo` is Salt's name for a repository, and `settings` are the keywords that go with it. */
export interface Repositories {
  list(context: Context, settings: Dict): Dict;
  /** Empty if there is no such repository. */
  get(context: Context, repo: string, settings: Dict): Dict;
  /** What `get` should give, and whether `modify` has anything to do. */
  review(context: Context, repo: string, settings: Dict): { wanted: Dict; isCurrent: boolean };
  modify(context: Context, repo: string, settings: Dict): Dict;
  /** Whether `remove` has anything to do. */
  has(context: Context, repo: string, settings: Dict): boolean;
  /** Says what it did. */
  remove(context: Context, repo: string, settings: Dict): string;
  /** The settings that the arguments of `pkgrepo.managed` stand for. */
  fromState(name: string, enabled: boolean, args: Dict): Dict;
  /** The distribution's own hosting service: a prefix of `repo`, and an argument of the states. */
  readonly hosting: 'ppa' | 'copr';
  /** Whether the package manager fetches a new repository's index unasked. */
  readonly refreshesItself: boolean;
}

/** One package manager. The methods that change packages give the messages of the commands that failed. */
export interface PackageProvider {
  /** Salt's names for it, as in the `providers` option. */
  readonly modules: readonly string[];
  readonly repositories: Repositories;
  readonly holds: Holds;
  /** Whether a removal can leave configuration files behind, so that purging differs from it. */
  readonly keepsConfiguration: boolean;
  /** How Salt starts the message of a failed installation or removal. */
  readonly failurePrefix: string;
  suits(context: Context): boolean;

  /** Files of which at least one changes whenever the inventory does. */
  databaseFiles(context: Context): string[];
  readInventory(context: Context): Inventory;
  splitArch(name: string): { name: string; arch: string | null };
  /** Whether packages of this architecture go by their bare names. */
  isNative(context: Context, arch: string): boolean;
  /** Negative, zero or positive. */
  compareVersions(a: string, b: string): number;

  refresh(context: Context, options: ManagerOptions): Value;
  /** The version that installing each name would bring. */
  candidates(context: Context, names: readonly string[], options: ManagerOptions): Map<string, string>;
  /** Every version on offer, newest first, of these packages or of all. */
  available(context: Context, names: readonly string[], options: ManagerOptions): Versions;
  upgrades(context: Context, options: ManagerOptions): Map<string, string>;
  describeFile(context: Context, path: string): { name: string; version: string; arch: string };
  /** The package that a path belongs to, or empty text. */
  owner(context: Context, path: string): string;
  files(context: Context, name: string): string[];

  install(context: Context, targets: readonly InstallTarget[], options: ManagerOptions): string[];
  remove(context: Context, targets: readonly Target[], purge: boolean, options: ManagerOptions): string[];
  /** Upgrades these packages, or all. */
  upgrade(context: Context, names: readonly string[], options: ManagerOptions): RunResult;
  /** Takes back the selection of packages that `doomed` lists. */
  reprieve?(context: Context, names: readonly string[]): void;
  /** How a package's files differ from what it installed, by path. */
  verify?(context: Context, names: readonly string[], ignoreTypes: readonly string[], flags: readonly string[]): Dict;
}
