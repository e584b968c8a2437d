import { isUtf8 } from 'node:buffer';
import { defaultOptions } from '@brine/config';
import { localFileClient } from '@brine/fileserver';
import { Logger } from '@brine/host';
import type { Context, FileClient, PillarRequest } from '@brine/plugin';
import { withMasterOptions } from '@brine/state';
import { Dict, dict, textAt } from '@brine/values';
import { Elsewhere } from './extensions.ts';
import { SealedFunctions } from './functions.ts';
import type { Outcome } from './overseer.ts';
import { splitSources } from './pillar.ts';
import { SharedResults } from './reads.ts';
import { frozenFiles, type SealedParts } from './sealed-job.ts';

export interface Minion {
  readonly id: string;
  readonly grains: Dict;
}

export interface SiteSettings {
  /** The master's options, over a minion's defaults. */
  readonly opts: Dict;
  /** Its registries have nothing but what is built in. */
  readonly builtIn: Pick<Context, 'functions' | 'states' | 'call'>;
  readonly environments: PillarRequest;
  /** In place of the top file. */
  readonly sls: readonly string[] | null;
  readonly known: readonly string[];
  readonly asksServices: boolean;
  /** False renders everything for every minion. */
  readonly shares?: boolean;
}

const ignore = (): void => {};

/** What the minions of one check have in common: one version of the trees, and the work that they can share. */
export class Site {
  readonly masterOpts: Dict;
  /** A minion's own configuration is not known, so these are the defaults with what the master decides. */
  readonly minionOpts: Dict;
  readonly files: FileClient;
  readonly functions: SealedFunctions;
  readonly otherStates: Elsewhere;
  readonly environments: PillarRequest;
  readonly sls: readonly string[] | null;
  readonly skippedSources: readonly string[];
  readonly shared: SharedResults<Outcome<unknown>>;
  readonly jobParts: Pick<SealedParts, 'files' | 'functions' | 'states' | 'warn'>;
  /** What templates log may hold secrets, and would be said once for each minion. */
  readonly log = new Logger(ignore);
  /** The files, on this host, that some minion has read. */
  readonly used = new Set<string>();
  /** Those whose rendering did not show all that they include. */
  readonly unfinished = new Set<string>();
  /** What runs the commands and requests of `ext_pillar`, if that is allowed. */
  readonly services: Pick<Context, 'call'> | undefined;

  constructor({ opts, builtIn, environments, sls, known, asksServices, shares = true }: SiteSettings) {
    const { kept, skipped } = splitSources(opts, asksServices);
    this.files = frozenFiles(localFileClient(opts).pinned(undefined));
    this.masterOpts = opts.copy().update(dict({ ext_pillar: kept, file_revision: this.files.revision }));
    this.skippedSources = skipped;
    this.environments = environments;
    this.sls = sls;
    this.services = asksServices ? builtIn : undefined;
    this.shared = new SharedResults(shares ? undefined : 0);
    this.functions = new SealedFunctions(builtIn.functions, new Elsewhere('modules', this.files, known));
    this.otherStates = new Elsewhere('states', this.files, known);
    this.jobParts = { files: this.files, functions: this.functions, states: builtIn.states, warn: ignore };
    const own = dict({ __cli: 'salt-minion', __role: 'minion', config_dir: '/etc/salt', ...environments });
    const master = { request: () => new Dict(opts) };
    this.minionOpts = withMasterOptions({
      ...this.jobParts,
      opts: defaultOptions('minion').update(own),
      master,
    } as never);
  }

  /** Empty for a binary file, which no state renders. */
  templateAt(localPath: string): string {
    const content = this.files.read?.(localPath) ?? '';
    return typeof content === 'string' ? content : isUtf8(content) ? content.toString() : '';
  }

  get usesStateconf(): boolean {
    return (textAt(this.minionOpts, 'renderer') ?? '').includes('stateconf');
  }
}
