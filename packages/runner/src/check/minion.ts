import { Logger } from '@brine/host';
import { secretsOf } from '@brine/plugin';
import { compileTree, gatherTree, type Selection, selectByTop } from '@brine/state';
import { type Dict, PyError, type Secrets, str, textAt, truthy } from '@brine/values';
import type { Finding } from './findings.ts';
import { type CheckedPillar, checkPillar } from './pillar.ts';
import { CheckedProblems } from './problems.ts';
import { signatureFaults } from './signatures.ts';
import type { Minion, Site } from './site.ts';
import { type Contents, SourceChecker } from './sources.ts';
import { type Gap, StateOverseer } from './state-overseer.ts';
import { ANY_PLACEHOLDER } from './unknown.ts';

export interface CheckedState {
  readonly low: Dict;
  readonly contents: Contents;
}

/** All that one version of the trees means for one minion. */
export interface CheckedMinion {
  readonly pillar: CheckedPillar;
  readonly states: readonly CheckedState[];
  readonly gaps: readonly Gap[];
  readonly findings: readonly Finding[];
  secrets(): Secrets;
}

export function checkMinion(site: Site, minion: Minion): CheckedMinion {
  const pillar = checkPillar(site, minion);
  const overseer = new StateOverseer(site, minion, pillar);
  const problems = new CheckedProblems(overseer);
  const tree = gatherTree(overseer.job, select(site, overseer, problems), problems);
  const { chunks } = compileTree(overseer.job, tree, problems, { checksListeners: true });
  const sources = new SourceChecker(site, overseer, problems, tree.high, chunks);
  const states = chunks.map((low) => {
    const name = `${str(low.get('state') ?? null)}.${str(low.get('fun') ?? null)}`;
    for (const { key, ...fault } of signatureFaults(site, name, low, minion.grains.has('brineversion'))) {
      const mayBeGiven = fault.kind === 'missing-argument' && ANY_PLACEHOLDER.test(low.keys().map(str).join());
      if (!mayBeGiven && !ANY_PLACEHOLDER.test(fault.cause)) problems.addToState(tree.high, low, key, fault);
    }
    return { low, contents: sources.check(name, low) };
  });
  let secrets: Secrets | undefined;
  return {
    pillar,
    states,
    gaps: overseer.gaps,
    findings: [...pillar.findings, ...overseer.findings, ...problems.findings],
    secrets: () => (secrets ??= secretsOf({ opts: site.masterOpts, pillar: pillar.data })),
  };
}

function select(site: Site, overseer: StateOverseer, problems: CheckedProblems): Selection {
  const { job } = overseer;
  if (site.sls) return new Map([[textAt(job.opts, 'saltenv') ?? 'base', site.sls.map((pattern) => ({ pattern }))]]);
  if (truthy(site.masterOpts.get('master_tops'))) problems.lack = 'the state may come from master_tops';
  let selection: Selection = new Map();
  // A minion only logs a target that makes no sense, and matches nothing by it.
  const log = new Logger(({ message: cause }) => {
    problems.findings.push({ severity: 'warning', kind: 'top', tree: 'states', position: undefined, cause });
  });
  try {
    problems.selectionDoubt = overseer.doubtAbout(() => {
      selection = selectByTop({ ...job, log }, problems);
    });
  } catch (error) {
    if (!(error instanceof PyError && error.kind === 'Unknown')) throw error;
    const cause = `No state is checked, since the top file matches on ${error.message}`;
    problems.findings.push({ severity: 'unjudged', kind: 'top', tree: 'states', position: undefined, cause });
  }
  return selection;
}
