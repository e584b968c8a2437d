import { Problems, type SourceFile } from '@brine/state';
import { Dict, str, type Value } from '@brine/values';
import { type Finding, type Kind, splitPosition } from './findings.ts';
import { mayAlter, mayDeclare } from './gaps.ts';
import { unlessDoubted } from './outcomes.ts';
import type { StateOverseer } from './state-overseer.ts';
import { ANY_PLACEHOLDER, fingerprint } from './unknown.ts';

export type Place = NonNullable<Parameters<Problems['add']>[1]>;

/** The compiler's faults start with Salt's sentences, which do not change. */
const KINDS: readonly (readonly [RegExp, Kind])[] = [
  [/^Detected conflicting IDs/, 'duplicate-id'],
  [/^Recursive requisites/, 'cycle'],
  [/^(?:Referenced state does not exist|Cannot extend ID)/, 'missing-requisite'],
  [/^(?:No matching|Specified SLS|Unknown include|Ambiguous include|Nonexistent saltenv|Attempted rel)/, 'missing-sls'],
  [/top ?file/i, 'top'],
];
const TARGET =
  /^Referenced state does not exist for requisite \[\w+: \([^:]*: (.*)\)\] in state|^Cannot extend ID '(.*)' in '/;

/** The compiler's faults as findings, of which those that rest on something unknown are not judged. */
export class CheckedProblems extends Problems {
  readonly findings: Finding[] = [];
  /** Why the top file may assign other files to the minion. */
  selectionDoubt: string | undefined;
  /** Why there may be states of any name beyond those that were read. */
  lack: string | undefined;
  private readonly overseer: StateOverseer;
  /** Why the states of an SLS may not be the minion's. */
  private readonly doubts = new Map<string, string>();
  /** The second state with an ID is dropped, with its names, and a reference to one is not another fault. */
  private dropped = '';

  constructor(overseer: StateOverseer) {
    super();
    this.overseer = overseer;
  }

  /** Spares the compiler from ordering the states. */
  override get any(): boolean {
    return true;
  }

  override explains(reference: Value): boolean {
    return this.malformed.has(reference) || this.dropped.includes(fingerprint(reference));
  }

  override register(saltenv: string, sls: string, file: SourceFile): void {
    super.register(saltenv, sls, file);
    const doubt = this.doubtAboutFile(file);
    if (doubt !== undefined) this.doubts.set(sls, doubt);
  }

  override add(message: string, place?: Place, hint?: () => string): void {
    const kind = KINDS.find(([pattern]) => pattern.test(message))?.[1] ?? 'structure';
    const lines = message.trim().split(/\s*\n\s*/);
    const told = { cycle: ['These states wait for each other:', ...lines.slice(1)], 'duplicate-id': lines.slice(1) };
    const cause = [...(told[kind as 'cycle'] ?? lines.slice(0, 1)), hint?.().trim()].filter(Boolean).join('\n');
    const position = place ? this.position(place) : splitPosition(lines[1] ?? '').position;
    const finding: Finding = { severity: 'error', kind, tree: 'states', position, cause };
    this.findings.push(unlessDoubted(finding, this.doubtAboutFault(kind, message, place)));
    if (kind === 'missing-sls' || /^Include |render to a dictionary/.test(message)) {
      this.lack ??= 'the state may be in an SLS that could not be read';
    }
    const [holder, id = null] = (kind === 'duplicate-id' && place?.spots[0]) || [];
    if (holder instanceof Dict) this.dropped += fingerprint([id, holder.get(id) ?? null]);
  }

  /** Reports a fault of one state, at the argument `key` if it has one. */
  addToState(high: Dict, low: Dict, key: string, finding: Omit<Finding, 'position' | 'tree'>, doubt?: string): void {
    const id = low.get('__id__') ?? null;
    const args = (high.get(id) as Dict).get(low.get('state') ?? null) as Value[];
    const holder = args.findLast((arg) => arg instanceof Dict && arg.has(key)) as Dict | undefined;
    const place = this.siteOf(low, id);
    const body = (place.file?.rendered.data as Dict | undefined)?.get(id);
    const spots = [
      ...(holder ? [[holder, key] as const] : []),
      ...(body instanceof Dict ? [[body, key] as const] : []),
    ];
    const position = this.position({ ...place, spots: [...spots, ...place.spots] });
    const why = doubt ?? this.doubtAboutState(low);
    if (why === undefined || finding.severity !== 'warning') {
      this.findings.push(unlessDoubted({ ...finding, tree: 'states', position }, why));
    }
  }

  doubtAboutState(low: Dict): string | undefined {
    const altering = this.overseer.gaps.find((gap) => mayAlter(gap, str(low.get('__id__') ?? null)));
    const doubt = this.doubts.get(str(low.get('__sls__') ?? null));
    return doubt ?? (altering && `${altering.request.path} may extend or exclude the state`);
  }

  private doubtAboutFile(start: SourceFile | undefined): string | undefined {
    for (let file = start; file; file = file.broughtBy?.file) {
      const doubt = this.overseer.outcomes.get(file.rendered)?.doubt;
      if (doubt !== undefined) return doubt;
    }
    return this.selectionDoubt;
  }

  private doubtAboutFault(kind: Kind, message: string, place: Place | undefined): string | undefined {
    const { gaps, outcomes } = this.overseer;
    if (ANY_PLACEHOLDER.test(message)) return 'it rests on a value that is not known';
    const named = [...this.doubts].find(([sls]) => message.includes(`:${sls}'`) || message.includes(`'SLS': '${sls}'`));
    const doubt = named?.[1] ?? this.doubtAboutFile(place?.file);
    if (doubt !== undefined) return doubt;
    const guess = place?.file && outcomes.get(place.file.rendered)?.printed[0];
    if (kind === 'structure' && guess) return `the file holds an unknown value, from ${guess.cause}`;
    if (kind !== 'missing-requisite') return undefined;
    if (this.lack !== undefined) return this.lack;
    const target = TARGET.exec(message)?.slice(1).join('') ?? '*';
    const gap = gaps.find((each) => mayDeclare(each, target));
    return gap && `the state may be in ${gap.request.path}`;
  }
}
