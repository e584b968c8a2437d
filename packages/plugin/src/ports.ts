import type { Dict, SourcePosition, Value } from '@brine/values';
import type { Context } from './context.ts';
import type { AnyFunction } from './function.ts';

/** Files behind `salt://`, on a master or in local roots. Paths have no scheme and no leading slash. */
export interface FileClient {
  /** A path on this host that holds the file's current content, for reading only; undefined if there is none. */
  fetch(path: string, saltenv: string): string | undefined;
  /** Reads what `fetch` has just given, as `readTextOrBytes` does. Only a client that can do so more cheaply has this. */
  read?(localPath: string): string | Buffer;
  /** The file's digest and permission bits, without fetching it. */
  describe(path: string, saltenv: string): RemoteFile | undefined;
  listFiles(saltenv: string, prefix?: string): string[];
  listDirs(saltenv: string, prefix?: string): string[];
  listEmptyDirs(saltenv: string, prefix?: string): string[];
  /** Each link's path, and its target. */
  listSymlinks(saltenv: string, prefix?: string): Map<string, string>;
  environments(): string[];
  /** The name of the one revision of gitfs that this client is held to, if it is. */
  readonly revision: string | undefined;
  /** A client that is held to the present revision, or to the one that a master `offered`. One that is held stays so. */
  pinned(offered: string | undefined): FileClient;
  /** For a state run: a client that briefly remembers its master's answers, and asks in batches if it `hasManifest`. */
  remembering?(hasManifest: boolean): FileClient;
  /** Drops those answers. Call it after anything that could have changed a file on the master. */
  forget?(): void;
}

export interface RemoteFile {
  readonly hashType: string;
  readonly hash: string;
  readonly mode: number | undefined;
}

/** Authenticated requests from a minion to its master, such as `_serve_file`. The call blocks. */
export interface MasterChannel {
  /** Of several masters, it goes to the job's own, unless `to` names one or is `ALL_MASTERS`. */
  request(command: string, load?: Dict, to?: string): Value;
}

export const ALL_MASTERS = '*';

export interface RenderRequest {
  /** The text to render; bytes are decoded as UTF-8. */
  readonly source: string | Uint8Array;
  /** The file's path within its environment, or an absolute one: for errors, relative imports and `tpldir`. */
  readonly path?: string;
  /** Where the file is on this host, for `tplpath`. */
  readonly localPath?: string;
  readonly saltenv: string;
  /** The SLS name, when the text is an SLS; an empty string for a top file. */
  readonly sls?: string;
  /** Variables beyond Salt's own, which they override. */
  readonly variables?: Dict;
}

export interface Rendered {
  readonly data: Value;
  /** Where a key of a dict, or an index of a list, within `data` was written in the source. */
  locate(container: Dict | readonly Value[], key: Value): SourcePosition | undefined;
}

/** Both methods throw `SourceError` for a fault in the text. */
export interface Renderer {
  /** Runs the text through the pipe on its `#!` line, or else `defaultPipe`, or else the `renderer` option. */
  renderData(request: RenderRequest, defaultPipe?: string): Rendered;
  /** Renders a file template with one engine, as `template: jinja` does. */
  renderText(request: RenderRequest, engine: string): string;
}

export interface PillarRequest {
  readonly saltenv?: string | null;
  readonly pillarenv?: string | null;
  /** Data given on the command line, merged over the result. */
  readonly override?: Dict | null;
  /** One more entry of `ext_pillar`, which `on_demand_ext_pillar` must allow. */
  readonly ext?: Dict | null;
  /** What the minion passes to the sources of `ext_pillar`. */
  readonly extraMinionData?: Dict | null;
  /** The pillar then also tells where this key's values come from. */
  readonly explain?: PillarQuestion;
}

export type PillarQuestion = {
  readonly key: string;
  readonly delimiter: string;
  readonly unmask: boolean;
  /** The asker's own `secret_pillar` option, which a master does not know. */
  readonly secretPaths: string[];
  /** A minion is not told the values that were overridden: they may be other minions' secrets. */
  readonly isRemote?: boolean;
};

/** The minion that a job runs on. Under `salt-call` there is no daemon, and this process stands in for it. */
export interface MinionControl {
  /** Compiles fresh pillar. Faults are listed under its `_errors` key. */
  compilePillar(request?: PillarRequest): Dict;
  /** Compiles pillar, and makes it what this job and later ones see. */
  refreshPillar(): void;
  /** Collects grains again, and makes them what this job and later ones see. */
  refreshGrains(): void;
  /** The other jobs that are running on this minion: their publications, with `pid`. */
  runningJobs(): Dict[];
  /** Signals a job and the processes that it started. False if no such job is running. */
  signalJob(jid: string, signal: number): boolean;
  /** Uses a service of this host's running daemon, and blocks until it has answered. Throws if there is none. */
  ask(service: string, argument?: Value): Value;
  /** Sends an event to the master's bus. False when there is no master. */
  fireMaster(tag: string, data: Dict): boolean;
}

export type ExtensionKind =
  'modules' | 'states' | 'grains' | 'utils' | 'returners' | 'runners' | 'pillar' | 'beacons' | 'engines';

export interface PythonTemplate {
  readonly source: string;
  /** The name that errors show. */
  readonly file: string;
  readonly localPath: string | undefined;
  readonly variables: Dict;
}

/** The user's own Python and JavaScript, and the long tail. Functions and states are in the registries already. */
export interface Extensions {
  /** A name whose file did not load is found too, and is `unavailable`. `isBuiltIn` asks only for an override. */
  find(kind: Exclude<ExtensionKind, 'states'>, name: string, isBuiltIn?: boolean): AnyFunction | undefined;
  names(kind: Exclude<ExtensionKind, 'states'>): string[];
  /** Gives what the file's `run()` returns. Throws `SourceError`. */
  renderPython(context: Context, template: PythonTemplate): Value;
  /** Makes this job look for its extensions, and load them, again. */
  reload(): void;
  /** For a context that serves many of a worker's tasks: Python keeps its modules and `__context__` between them. */
  keep(): void;
}
