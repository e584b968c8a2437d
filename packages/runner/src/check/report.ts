import { type Dict, dict, truthy } from '@brine/values';
import { Changes } from './changes.ts';
import { Findings, type Kind } from './findings.ts';
import { checkMinion } from './minion.ts';
import type { Minion, Site } from './site.ts';
import { withPlainPlaceholders } from './unknown.ts';
import { unusedFiles } from './unused.ts';

export interface Scope {
  readonly minions: readonly Minion[];
  /** Whether these are all the minions, without which no file can be called unused. */
  readonly isWholeFleet: boolean;
  readonly unmask: boolean;
}

/** Their causes name functions and files, and hold no data. */
const OF_NAMES_ONLY: readonly Kind[] = ['unknown-value', 'unknown-function', 'missing-source'];

/** Checks `site` for each minion and, given an earlier version, says what differs from that. */
export function checkFleet(site: Site, earlier: Site | undefined, { minions, isWholeFleet, unmask }: Scope): Dict {
  const findings = new Findings();
  const changes = earlier && new Changes(earlier.files, site.files, unmask);
  const note = (cause: string, tree: 'states' | 'pillar', id?: string): void =>
    findings.add({ severity: 'unjudged', kind: 'unknown-value', tree, position: undefined, cause }, id);
  const known = minions.filter(({ grains }) => grains.size > 0);
  for (const { id, grains } of minions)
    if (grains.size === 0) note('The master has no grains of the minion', 'states', id);
  for (const name of site.skippedSources) note(`ext_pillar ${name} is not run`, 'pillar');
  const hasMasterTops = !site.sls && truthy(site.masterOpts.get('master_tops'));
  if (hasMasterTops) note('master_tops is not run', 'states');
  let states = 0;
  for (const minion of known) {
    const checked = checkMinion(site, minion);
    states += checked.states.length;
    for (const finding of checked.findings) {
      const plain = withPlainPlaceholders(finding.cause);
      const quotesData = !unmask && !OF_NAMES_ONLY.includes(finding.kind);
      findings.add({ ...finding, cause: quotesData ? checked.secrets().maskText(plain) : plain }, minion.id);
    }
    if (earlier) changes?.add(minion.id, checkMinion(earlier, minion), checked);
  }
  if (isWholeFleet && !site.sls && !hasMasterTops && known.length === minions.length) {
    for (const finding of unusedFiles(site)) findings.add(finding);
  }
  const errors = findings.list('error');
  return dict({
    minions: known.length,
    states,
    errors,
    warnings: findings.list('warning'),
    unjudged: findings.list('unjudged'),
    changes: changes?.report(),
    retcode: errors.length > 0 ? 1 : 0,
  });
}
