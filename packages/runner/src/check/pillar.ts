import { existsSync } from 'node:fs';
import { gitFolder } from '@brine/fileserver';
import { Logger } from '@brine/host';
import { compilePillar } from '@brine/pillar';
import type { Rendered, RenderRequest } from '@brine/plugin';
import { Dict, deepCopy, sequenceItems, str, textsAt, type Value } from '@brine/values';
import { type Finding, splitPosition } from './findings.ts';
import { findingsOf, unlessDoubted } from './outcomes.ts';
import { NO_DATA, SealedOverseer } from './overseer.ts';
import { sealedJob } from './sealed-job.ts';
import type { Minion, Site } from './site.ts';
import { ANY_PLACEHOLDER, Attempt } from './unknown.ts';

export interface CheckedPillar {
  /** It has placeholders for what is encrypted or unknown. */
  readonly data: Dict;
  /** Why any key may be missing or wrong. */
  readonly doubt: string | undefined;
  readonly hasSecrets: boolean;
  /** Whether each of its files was rendered to the end. */
  readonly isWhole: boolean;
  readonly findings: readonly Finding[];
}

/** Sources that read only the master's files. So does `git`, once the master has its copies. */
const OF_FILES = ['file_tree', 'gpg', 'nacl', 'nodegroups', 'stack'];
const OF_SERVICES = /^(?:cmd_\w+|http_\w+|postgres)$/;

/** The entries of `ext_pillar` to run, and the names of the others. */
export function splitSources(opts: Dict, asksServices: boolean): { kept: Value[]; skipped: string[] } {
  const excluded = textsAt(opts, 'exclude_ext_pillar');
  const entries = (sequenceItems(opts.get('ext_pillar')) ?? [])
    .flatMap((entry) => (entry instanceof Dict ? [...entry] : []))
    .filter(([name]) => !excluded.includes(str(name)));
  const runs = (name: Value): boolean =>
    name === 'git'
      ? existsSync(gitFolder(opts, 'git_pillar'))
      : OF_FILES.includes(str(name)) || (asksServices && OF_SERVICES.test(str(name)));
  return {
    kept: entries.filter(([name]) => runs(name)).map((entry) => new Dict([entry])),
    skipped: entries.filter(([name]) => !runs(name)).map(([name]) => str(name)),
  };
}

class PillarOverseer extends SealedOverseer {
  readonly findings: Finding[] = [];
  doubt: string | undefined;
  isWhole = true;
  /** With `ext_pillar_first`, templates read what the sources gave. */
  private readonly inputDoubt: string | undefined;
  private readonly used: Set<string>;

  constructor(site: Site) {
    super(site.functions);
    this.used = site.used;
    const [skipped] = site.skippedSources;
    this.doubt = skipped && `the pillar lacks what ext_pillar ${skipped} gives`;
    this.inputDoubt = site.masterOpts.get('ext_pillar_first') === true ? this.doubt : undefined;
  }

  copyFor(): undefined {
    return undefined;
  }

  protected renderFile(request: RenderRequest, render: () => Rendered): Rendered {
    const { path = 'a file', localPath = '' } = request;
    const outcome = this.attempt(request, render);
    for (const file of [localPath, ...outcome.imports]) this.used.add(file);
    this.findings.push(...findingsOf(outcome, path, 'pillar', this.inputDoubt));
    if (!outcome.value) this.doubt ??= `the pillar lacks what ${path} gives`;
    this.isWhole &&= outcome.value !== undefined;
    return outcome.value ?? NO_DATA();
  }
}

/** Compiles a minion's pillar as the master would. */
export function checkPillar(site: Site, { id, grains }: Minion): CheckedPillar {
  const overseer = new PillarOverseer(site);
  // Only the log is told where a fault is.
  const faults: string[] = [];
  const log = new Logger(({ level, message }) => {
    if (level === 'error' && message.startsWith('Pillar for ')) faults.push(message.replace(/^.*?['"]: /, ''));
  });
  const opts = deepCopy(site.masterOpts).set('id', id);
  const own = { opts, grains: deepCopy(grains), pillar: new Dict(), log, overseer, services: site.services };
  const job = sealedJob({ ...site.jobParts, ...own });
  const attempt = new Attempt();
  // A source's own templates, such as those of `stack`, print no placeholders.
  attempt.nesting++;
  const data = attempt.run(() => compilePillar(job, site.environments));
  const { findings } = overseer;
  let { doubt } = overseer;
  if (data.pop('_errors') !== undefined) {
    for (const fault of faults) {
      const { position, rest: cause } = splitPosition(fault);
      const unknown = ANY_PLACEHOLDER.test(fault) ? 'a value' : fault.includes('ext_pillar') && attempt.needed;
      const finding: Finding = { severity: 'error', kind: 'pillar', tree: 'pillar', position, cause };
      findings.push(unlessDoubted(finding, unknown ? `it depends on ${unknown} that is not known here` : undefined));
    }
    doubt ??= 'the pillar did not compile';
  }
  if (data.keys().some((key) => ANY_PLACEHOLDER.test(str(key)))) doubt ??= 'a key of the pillar is not known';
  return { data, doubt, findings, hasSecrets: overseer.hasConcealed, isWhole: overseer.isWhole };
}
