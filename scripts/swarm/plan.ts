import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { swarmPublicPem } from './keys.ts';

/** Which minions to run. It is plain JSON, so that it can be handed to a child process. */
export interface SwarmPlan {
  /** Each as `host:port`. Minion N starts with master N, counting round, and takes a neighbour whenever one fails. */
  readonly masters: readonly string[];
  readonly count: number;
  /** The number of the first minion, which decides its id and its key. Swarms of one fleet must not overlap. */
  readonly first?: number;
  /** Minion options, such as `recon_max`, `random_startup_delay` or `source_address`. */
  readonly config?: Readonly<Record<string, string | number | boolean>>;
  /** Whether to report each job and return as well. */
  readonly reportsJobs?: boolean;
}

/** What a minion has just done. `at` is in milliseconds since 1970. */
export type Report = { readonly id: string; readonly master: string; readonly at: number } & Happening;

export type Happening =
  /** It is signed in and subscribed, and has its pillar. */
  | { readonly kind: 'ready' }
  | { readonly kind: 'lost'; readonly reason: string }
  /** It has started the job. `tag` is the job's first argument, if that is short text. */
  | { readonly kind: 'ran'; readonly jid: string; readonly fun: string; readonly tag: string | undefined }
  | { readonly kind: 'acknowledged' | 'refused'; readonly jid: string };

export function swarmId(index: number): string {
  return `swarm-${String(index).padStart(5, '0')}`;
}

export function indexesOf({ count, first = 0 }: Pick<SwarmPlan, 'count' | 'first'>): number[] {
  return Array.from({ length: count }, (_, offset) => first + offset);
}

/** Puts the minions' keys among a master's accepted ones, and gives their ids. */
export function acceptSwarm(pkiDir: string, plan: Pick<SwarmPlan, 'count' | 'first'>): string[] {
  mkdirSync(join(pkiDir, 'minions'), { recursive: true, mode: 0o700 });
  return indexesOf(plan).map((index) => {
    writeFileSync(join(pkiDir, 'minions', swarmId(index)), swarmPublicPem(index));
    return swarmId(index);
  });
}
