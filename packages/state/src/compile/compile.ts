import type { Context } from '@brine/plugin';
import { type Dict, fnmatch, listAt, textsAt, type Value } from '@brine/values';
import { declarations, functionOf } from '../high.ts';
import type { Problems } from '../problems.ts';
import type { Tree } from '../tree/gather.ts';
import { chunksOf, demoteWatches, reactionTest } from './chunks.ts';
import { findCycles, reportCycle } from './cycles.ts';
import { Exclusions } from './exclude.ts';
import { applyExtensions } from './extend.ts';
import { Graph } from './graph.ts';
import { HighIndex } from './high-index.ts';
import { orderSteps, sortedByOrder } from './order.ts';
import type { SlsScope, StepFinder } from './references.ts';
import { applyReverseRequisites } from './reverse.ts';
import { type Step, withNeeds } from './step.ts';
import { verifyHigh } from './verify.ts';

/** What the executor runs. It is empty if compiling found a fault. */
export interface Program {
  readonly steps: readonly Step[];
  /** The same steps, as they were written. */
  readonly declared: readonly Step[];
  /** The chunks as the `show_*` functions list them. */
  readonly listed: readonly Dict[];
  /** Every chunk as written, even if compiling found a fault. */
  readonly chunks: readonly Dict[];
  readonly finder: StepFinder;
  /** The chunks that `state.disable` keeps from running, and the pattern that covers each. */
  readonly disabled: readonly { readonly low: Dict; readonly pattern: string }[];
}

export interface CompileOptions {
  /**
   * How much of the tree takes effect. A run takes `everything`. Salt's `state.sls_id` takes the `_in` requisites but
   * no `extend` or `exclude`, and its `state.show_low_sls` takes the states as they are written.
   */
  readonly taking?: 'everything' | 'reverse requisites' | 'as written';
  readonly orchestrationJid?: Value;
  /** The steps will only be shown. As in Salt 3006, they may then have requisites on states that do not exist. */
  readonly showOnly?: boolean;
  /** A `listen` or `listen_in` that names nothing is a fault now, and not at the end of the run. */
  readonly checksListeners?: boolean;
}

/** Compiles high data, which it changes, into ordered steps. */
export function compileTree(context: Context, tree: Tree, problems: Problems, options: CompileOptions = {}): Program {
  const { taking = 'everything', orchestrationJid = null, showOnly } = options;
  const exclusions = new Exclusions(taking === 'everything' ? (listAt(tree.high, '__exclude__') ?? []) : []);
  const index = new HighIndex(tree.high);
  const disabledRequisites = textsAt(context.opts, 'disabled_requisites');
  const warn = (message: string): void => context.warn(message);

  if (taking === 'everything') applyExtensions(index, exclusions, problems);
  verifyHigh(tree.high, problems, warn);
  if (taking !== 'as written')
    applyReverseRequisites({ index, exclusions, problems, disabled: disabledRequisites, warn });
  const taken = declarations(tree.high).filter(({ id, body }) => !exclusions.covers(id, body));
  const flatten = () =>
    setAsideDisabled(
      context,
      taken.flatMap((each) => chunksOf(each, orchestrationJid)),
    );
  const { chunks, disabled } = flatten();
  const reacts = reactionTest(context);
  for (const chunk of chunks) demoteWatches(chunk, reacts);

  const link = (lows: Dict[], scope: SlsScope): Graph => new Graph(lows, tree, scope, disabledRequisites);
  let graph = link(chunks, 'with includes');
  let cycles = findCycles(graph.steps);
  // A file may require the SLS that includes it, where Salt 3008 finds the file requiring itself.
  const only3006 = cycles.length > 0 || (showOnly && graph.broken.length > 0);
  // 3006 shows a `watch` as it was written, even where it can only act as a `require`.
  const sorted = only3006 ? sortedByOrder(showOnly ? flatten().chunks : chunks) : undefined;
  if (sorted) {
    for (const low of sorted) low.delete('__sls_included_from__');
    graph = link(sorted, 'own states');
    cycles = findCycles(graph.steps);
  }
  if (options.checksListeners) graph.checkListeners();
  graph.reportBroken(problems, showOnly ? warn : undefined);
  for (const cycle of cycles) reportCycle(cycle, problems);
  if (!(sorted && showOnly)) graph.markPrereqs();
  const declared = problems.any ? [] : graph.steps;
  // What only 3006 compiles keeps 3006's order: each state in its turn, with what it needs just before it.
  const steps = sorted ? withNeeds(declared) : orderSteps(declared);
  return { steps, declared, listed: sorted ?? steps.map(({ low }) => low), chunks, finder: graph.finder, disabled };
}

function setAsideDisabled({ grains }: Context, all: Dict[]): { chunks: Dict[]; disabled: Program['disabled'] } {
  const patterns = textsAt(grains, 'state_runs_disabled');
  const disabled: Program['disabled'][number][] = [];
  const chunks = all.filter((low) => {
    const pattern = patterns.find((candidate) => fnmatch(functionOf(low), candidate));
    if (pattern !== undefined) disabled.push({ low, pattern });
    return pattern === undefined;
  });
  return { chunks, disabled };
}
