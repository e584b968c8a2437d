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
import { orderSteps } from './order.ts';
import type { StepFinder } from './references.ts';
import { applyReverseRequisites } from './reverse.ts';
import type { Step } from './step.ts';
import { verifyHigh } from './verify.ts';

/** What the executor runs. It is empty if compiling found a fault. */
export interface Program {
  readonly steps: readonly Step[];
  /** The same steps, as they were written. */
  readonly declared: readonly Step[];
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
  const { chunks, disabled } = setAsideDisabled(
    context,
    declarations(tree.high)
      .filter(({ id, body }) => !exclusions.covers(id, body))
      .flatMap((declaration) => chunksOf(declaration, orchestrationJid)),
  );
  const reacts = reactionTest(context);
  for (const chunk of chunks) demoteWatches(chunk, reacts);

  const { graph, cycles } = linkChunks(chunks, tree, disabledRequisites);
  graph.reportBroken(problems, showOnly ? warn : undefined);
  for (const cycle of cycles) reportCycle(cycle, problems);
  graph.markPrereqs();
  const declared = problems.any ? [] : graph.steps;
  return { steps: orderSteps(declared), declared, finder: graph.finder, disabled };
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

function linkChunks(chunks: Dict[], tree: Tree, disabledRequisites: string[]): { graph: Graph; cycles: Step[][] } {
  let graph = new Graph(chunks, tree, 'with includes', disabledRequisites);
  let cycles = findCycles(graph.steps);
  if (cycles.length > 0) {
    // A file may require the SLS that includes it. Salt 3006 runs that; 3008 finds the file requiring itself.
    graph = new Graph(chunks, tree, 'own states', disabledRequisites);
    cycles = findCycles(graph.steps);
  }
  return { graph, cycles };
}
