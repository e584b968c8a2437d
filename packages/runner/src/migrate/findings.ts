import { compareText, Dict, dict } from '@brine/values';

export const VERDICTS = ['native', 'python', 'unsupported'] as const;
export type Verdict = (typeof VERDICTS)[number];
export type Kind = 'option' | 'state' | 'function' | 'runner' | 'wheel' | 'renderer' | 'import' | 'extension' | 'tree';

export interface Judgement {
  readonly verdict: Verdict;
  readonly note?: string;
}

/** One mention of something that Brine must supply. */
export interface Use {
  readonly kind: Kind;
  readonly name: string;
  readonly line: number;
}

interface Finding extends Judgement {
  readonly kind: Kind;
  readonly name: string;
  readonly places: Set<string>;
}

export class Findings {
  private readonly all = new Map<string, Finding>();

  add(kind: Kind, name: string, judgement: Judgement, place: string): void {
    const key = `${judgement.verdict} ${kind} ${name}`;
    const finding = this.all.get(key) ?? { ...judgement, kind, name, places: new Set<string>() };
    finding.places.add(place);
    this.all.set(key, finding);
  }

  count(verdict: Verdict): number {
    return [...this.all.values()].filter((finding) => finding.verdict === verdict).length;
  }

  /** By verdict, kind and name, with at most `limit` places for each, or all of them if that is 0. */
  report(limit: number): Dict {
    const report = new Dict(VERDICTS.map((verdict) => [verdict, new Dict()]));
    for (const [, { verdict, kind, name, note, places }] of [...this.all].sort(([a], [b]) => compareText(a, b))) {
      const kinds = report.get(verdict) as Dict;
      if (!kinds.has(kind)) kinds.set(kind, new Dict());
      const at = [...places].slice(0, limit || undefined);
      (kinds.get(kind) as Dict).set(name, dict({ note, at, more: places.size - at.length || undefined }));
    }
    return report.set('summary', new Dict(VERDICTS.map((verdict) => [verdict, this.count(verdict)])));
  }
}
