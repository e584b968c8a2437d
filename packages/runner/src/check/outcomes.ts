import { withoutSecrets } from '@brine/pillar';
import { formatPosition, type SourceError } from '@brine/values';
import type { Finding, TreeName } from './findings.ts';
import type { Outcome } from './overseer.ts';

/** A finding that would be a fault, were it not for `doubt`. */
export function unlessDoubted(finding: Finding, doubt: string | undefined): Finding {
  if (doubt === undefined || finding.severity === 'unjudged') return finding;
  return { ...finding, severity: 'unjudged', cause: `${finding.cause}\nThis may be no fault: ${doubt}.` };
}

/** A pillar file's secrets are not known while it fails, so its faults keep only their ordinary words. */
function causeOf(error: SourceError, tree: TreeName): string {
  if (tree === 'pillar') return withoutSecrets(error).slice(`${formatPosition(error.position)}: `.length);
  return [error.reason, ...error.chain.map((position) => `imported from ${formatPosition(position)}`)].join('\n');
}

/** What to report of a rendering of `file`. */
export function findingsOf(outcome: Outcome<unknown>, file: string, tree: TreeName, doubt = outcome.doubt): Finding[] {
  const { error, abandonedAt, printed } = outcome;
  const unknown = { severity: 'unjudged', kind: 'unknown-value', tree } as const;
  if (abandonedAt) {
    const cause = `${file} is not checked, since it depends on ${abandonedAt.cause}`;
    return [{ ...unknown, position: abandonedAt.position, cause }];
  }
  if (error) {
    const kind = tree === 'pillar' ? 'pillar' : 'render';
    const finding: Finding = { severity: 'error', kind, tree, position: error.position, cause: causeOf(error, tree) };

    const [guess] = printed;
    return [unlessDoubted(finding, doubt ?? (guess && `the text holds an unknown value, from ${guess.cause}`))];
  }
  return printed.map(({ cause, position }) => ({
    ...unknown,
    position,
    cause: `It prints an unknown value, from ${cause}`,
  }));
}
