import { compareText, type Dict, dict, type SourcePosition } from '@brine/values';

export type Kind =
  | 'render'
  | 'pillar'
  | 'top'
  | 'structure'
  | 'missing-sls'
  | 'missing-source'
  | 'missing-requisite'
  | 'cycle'
  | 'duplicate-id'
  | 'unknown-function'
  | 'unknown-argument'
  | 'missing-argument'
  | 'unused'
  | 'unknown-value';

/** `unjudged` is what only the minion could settle. */
export type Severity = 'error' | 'warning' | 'unjudged';
export type TreeName = 'states' | 'pillar';

export interface Finding {
  readonly severity: Severity;
  readonly kind: Kind;
  readonly tree: TreeName;
  readonly position: SourcePosition | undefined;
  readonly cause: string;
}

/** The findings of all minions, each with those that share it. */
export class Findings {
  private readonly groups = new Map<string, { finding: Finding; minions: Set<string> }>();

  add(finding: Finding, minion?: string): void {
    const { severity, kind, tree, position, cause } = finding;
    const key = JSON.stringify([severity, kind, tree, position?.file, position?.line, cause]);
    const group = this.groups.get(key) ?? { finding, minions: new Set() };
    this.groups.set(key, group);
    if (minion !== undefined) group.minions.add(minion);
  }

  list(severity: Severity): Dict[] {
    const place = ({ tree, position }: Finding): string => `${tree} ${position?.file ?? ''}`;
    return [...this.groups.values()]
      .filter(({ finding }) => finding.severity === severity)
      .sort(
        ({ finding: a }, { finding: b }) =>
          compareText(place(a), place(b)) || (a.position?.line ?? 0) - (b.position?.line ?? 0),
      )
      .map(({ finding: { kind, tree, position, cause }, minions }) =>
        dict({ kind, tree, file: position?.file ?? null, line: position?.line ?? null, cause, minions: [...minions] }),
      );
  }
}

/** Takes `file:line:column: ` off the start of a message. */
export function splitPosition(message: string): { position: SourcePosition | undefined; rest: string } {
  const [, file, line, column, rest = message] = /^([^:\n]+):(\d+):(\d+): (.*)/s.exec(message) ?? [];
  return { position: file ? { file, line: Number(line), column: Number(column) } : undefined, rest };
}
