import type { Context, Rendered, RenderRequest } from '@brine/plugin';
import { Dict, deepCopy, dict, toBytes } from '@brine/values';
import type { Finding } from './findings.ts';
import { findingsOf } from './outcomes.ts';
import { NO_DATA, type Outcome, SealedOverseer } from './overseer.ts';
import type { CheckedPillar } from './pillar.ts';
import { type Read, WatchedData } from './reads.ts';
import { copyOf, printOfVariables } from './rendered.ts';
import { sealedJob } from './sealed-job.ts';
import type { Minion, Site } from './site.ts';
import { abandon, fingerprint, OPAQUE_PLACEHOLDER, reviveSecrets } from './unknown.ts';

/** A file whose states are not all known. */
export interface Gap {
  readonly request: RenderRequest;
  readonly outcome: Outcome<unknown>;
}

/** Renders one minion's SLS files and templates, or takes what another minion has rendered from the same data. */
export class StateOverseer extends SealedOverseer {
  readonly job: Context;
  readonly findings: Finding[] = [];
  readonly gaps: Gap[] = [];
  readonly outcomes = new Map<Rendered, Outcome<unknown>>();
  private readonly site: Site;
  private readonly data = new WatchedData();
  private readonly copies: Record<'sls' | 'all', Map<Dict, Dict>>;
  private outermost: RenderRequest | undefined;

  constructor(site: Site, minion: Minion, checked: CheckedPillar) {
    super(site.functions);
    this.site = site;
    const { data } = this;
    const unsure = checked.data.keys().filter((key) => OPAQUE_PLACEHOLDER.test(fingerprint(checked.data.get(key))));
    data.doubtAbout = ({ source, key }) => {
      if (!source.endsWith('pillar')) return undefined;
      const found = unsure.find((each) => key === undefined || key === each);
      return checked.doubt ?? (found === undefined ? undefined : `a value in the pillar's ${found} is not known`);
    };
    // Copied at once, since a YAML alias may share a value between its keys.
    const watchPillar = (name: string): Dict => {
      const copy = deepCopy(checked.data);
      return data.watch(
        name,
        Object.assign(new Dict(), { ordered: copy.ordered }),
        checked.hasSecrets ? reviveSecrets(copy) : copy,
      );
    };
    const { id } = minion;
    const opts = data.watch('opts', site.minionOpts, dict({ id }));
    const [grains, pillar] = [data.watch('grains', minion.grains), watchPillar('pillar')];
    // As on a minion, templates have copies that functions do not see.
    const [ownGrains, ownPillar] = [data.watch('own grains', minion.grains), watchPillar('own pillar')];
    const ownOpts = (name: string, seen: Dict): Dict =>
      data.watch(name, site.minionOpts, dict({ id }).set('grains', ownGrains).set('pillar', seen));
    this.copies = {
      sls: new Map().set(opts, ownOpts('sls opts', ownPillar)).set(pillar, ownPillar),
      all: new Map().set(opts, ownOpts('template opts', pillar)).set(grains, ownGrains),
    };
    this.job = sealedJob({
      ...{ ...site.jobParts, opts, grains, pillar, log: site.log, overseer: this },
      compilePillar: ({ pillarenv = null, override } = {}) =>
        override || pillarenv !== (site.environments.pillarenv ?? null) ? abandon('another pillar') : deepCopy(pillar),
    });
  }

  copyFor(readers: 'sls' | 'all', original: Dict): Dict | undefined {
    return this.copies[readers].get(original);
  }

  override renderText(request: RenderRequest, engine: string, render: () => string): string {
    return request === this.outermost ? render() : super.renderText(request, engine, render);
  }

  /** Why what `action` reads of the minion's data may be wrong. */
  doubtAbout(action: () => void): string | undefined {
    return this.doubtIn(this.data.record(action).reads);
  }

  /** `source` is read only if no other minion has rendered the like. */
  template(request: Omit<RenderRequest, 'source'>, source: () => string | Uint8Array, engine: string): Outcome<string> {
    const print = printOfVariables(request.variables ?? new Dict());
    const key = [engine, request.saltenv, request.path, request.localPath ?? source(), print].join('\0');
    const outcome = this.share(key, () => {
      const full = {
        ...request,
        source: source(),
        variables: reviveSecrets(deepCopy(request.variables ?? new Dict())),
      };
      this.outermost = full;
      const ended = this.attempt(full, () => this.job.renderer.renderText(full, engine));
      // Nothing parses this text, so what it printed cannot be why it failed.
      return ended.error ? { ...ended, printed: [] } : ended;
    });
    return OPAQUE_PLACEHOLDER.test(print) ? { ...outcome, doubt: 'one of its variables is not known' } : outcome;
  }

  protected renderFile(request: RenderRequest, render: () => Rendered): Rendered {
    const { path = '', localPath = '', saltenv, sls, source } = request;
    const attempt = (): Outcome<Rendered> => this.attempt(request, render);
    // This renderer remembers earlier files.
    const isStateful =
      this.site.usesStateconf ||
      /^#!.*stateconf/.test(typeof source === 'string' ? source : toBytes(source).toString());
    const outcome = isStateful
      ? this.observe(attempt).outcome
      : this.share([saltenv, sls, localPath].join('\0'), attempt);
    this.site.used.add(localPath);
    this.findings.push(...findingsOf(outcome, path, 'states'));
    const isWhole = outcome.value !== undefined && outcome.doubt === undefined && outcome.printed.length === 0;
    if (!isWhole) {
      this.gaps.push({ request, outcome });
      this.site.unfinished.add(localPath);
    }
    const rendered = outcome.value ? copyOf(outcome.value) : NO_DATA();
    this.outcomes.set(rendered, outcome);
    return rendered;
  }

  private share<T>(key: string, attempt: () => Outcome<T>): Outcome<T> {
    const known = this.site.shared.find(key, this.data);
    if (known) return known as Outcome<T>;
    // Nothing but the watched data may pass from one rendering to the next.
    const { scratch } = this;
    this.scratch = new Map();
    const { outcome, reads, hasChanged } = this.observe(attempt);
    this.scratch = scratch;
    const size = typeof outcome.value === 'string' ? outcome.value.length : USUAL_SLS_SIZE;
    if (!hasChanged) this.site.shared.keep(key, reads, outcome, size);
    return outcome;
  }

  private observe<T>(attempt: () => Outcome<T>): { outcome: Outcome<T>; reads: [Read, string][]; hasChanged: boolean } {
    let ended!: Outcome<T>;
    const { reads, hasChanged } = this.data.record(() => {
      ended = attempt();
    });
    for (const file of ended.imports) this.site.used.add(file);
    const { error, missedOption } = ended;
    const isMissed = ([{ source, key = '' }, print]: [Read, string]): boolean =>
      source.endsWith(' opts') && print === 'undefined' && error?.reason.includes(`'${key}'`) === true;
    const option = error && (reads.find(isMissed)?.[0].key ?? missedOption);
    const mayBeSet = option && `the minion's options may set ${option}`;
    return { outcome: { ...ended, doubt: this.doubtIn(reads) ?? mayBeSet }, reads, hasChanged };
  }

  private doubtIn(reads: readonly [Read, string][]): string | undefined {
    return reads.map(([read]) => this.data.doubtAbout(read)).find(Boolean);
  }
}

/** With its parsed form and positions, for the budget of shared results. */
const USUAL_SLS_SIZE = 10_000;
