import { type Args, CommandError, type Context, param, secretsOf } from '@brine/plugin';
import {
  type CompileOptions,
  compileTree,
  execute,
  gatherTree,
  hasChanges,
  isInPlan,
  option,
  type PlannedState,
  Problems,
  type Program,
  planProgram,
  type RunOptions,
  requisitesOfRun,
  runSucceeded,
  type Selection,
  type Tree,
  withMasterOptions,
} from '@brine/state';
import { Dict, deepCopy, dictAt, str, textAt, textsAt, truthy, type Value } from '@brine/values';
import { pillarOverride } from '../pillar/override.ts';
import { type Planning, reportPlan, takePlanning } from './plan-report.ts';
import { withProgress } from './progress.ts';
import { refuseIfChanged } from './saved-plans.ts';
import { unforeseeable } from './unforeseeable.ts';

export const EXIT_COMPILE_ERROR = 1;
export const EXIT_STATE_FAILURE = 2;
const EXIT_PILLAR_FAILURE = 5;

/** The keyword arguments that every state function takes. */
export const SESSION_PARAMS = {
  saltenv: param.text(null),
  pillarenv: param.text(null),
  pillar: param.value(null),
  force: param.flag(false),
  concurrent: param.flag(false),
  pillar_enc: param.text(null),
  localconfig: param.unsupported(null, 'use salt-call with -c'),
};

/** The further keyword arguments of the functions that run a tree. */
export const RUN_PARAMS = {
  ...SESSION_PARAMS,
  mock: param.flag(false),
  terse: param.flag(false),
  orchestration_jid: param.value(null),
  plan: param.value(null),
  cache: param.unsupported(false, 'compiled states are never reused'),
  cache_name: param.unsupported('highstate', 'compiled states are never reused'),
};

export type SessionArgs = Args<typeof SESSION_PARAMS> &
  Partial<Args<typeof RUN_PARAMS>> & { readonly test?: Value; readonly state_events?: boolean | null };

/** One call of a state function: the options and pillar that it works with, and the faults that it finds. */
export class Session {
  readonly context: Context;
  readonly problems = new Problems();
  private readonly args: SessionArgs;
  /** Set under `state.plan`. */
  private readonly planning: Planning | undefined;

  /** `settings` are options that this call fixes, whatever the configuration says. */
  constructor(context: Context, given: SessionArgs, settings: Dict = new Dict()) {
    const args = { ...given, pillar: pillarOverride(context, given) };
    const opts = optionsFor(context, args).update(settings);
    const pinned = context.files.pinned(textAt(opts, 'file_revision'));
    const files = pinned.remembering?.(opts.pop('file_manifest') === true) ?? pinned;
    this.planning = takePlanning(opts);
    // In the options too, for the processes of parallel states.
    if (files.revision !== undefined) opts.set('file_revision', files.revision);
    // salt-call has only just compiled its pillar. A daemon's may be old.
    const isCurrent =
      context.opts.get('__cli') === 'salt-call' &&
      !truthy(args.pillar) &&
      textAt(opts, 'pillarenv') === textAt(context.opts, 'pillarenv');
    this.args = args;
    // Templates change what `pillar.get` gives them, which must end with the call.
    const pillar = isCurrent ? deepCopy(context.pillar) : compilePillar(context, opts, args);
    this.context = context.derive({ opts, pillar, files });
  }

  /** A session for named SLS, which come from `base` unless an environment is chosen. */
  static forSls(context: Context, args: SessionArgs): Session {
    const isChosen = args.saltenv !== null || textAt(context.opts, 'saltenv') !== undefined;
    return new Session(context, args, isChosen ? undefined : new Dict().set('saltenv', 'base'));
  }

  get saltenv(): string {
    return textAt(this.context.opts, 'saltenv') ?? 'base';
  }

  get runOptions(): RunOptions {
    const { context, args } = this;
    return { mock: args.mock, reloadPillar: () => compilePillar(context, context.opts, args) };
  }

  /** What a run returns in place of running on a pillar that did not render; undefined if the run may go on. */
  pillarRefusal(): string[] | undefined {
    const errors = this.args.force ? [] : textsAt(this.context.pillar, '_errors');
    if (errors.length === 0) return undefined;
    this.context.job.retcode = EXIT_PILLAR_FAILURE;
    return ['Pillar failed to render with the following messages:', ...errors];
  }

  /** For the functions that only show, which raise an error instead. */
  requirePillar(): this {
    const errors = this.pillarRefusal()?.slice(1);
    if (!errors) return this;
    const listed = errors.map((error) => `- ${error.replaceAll('\n', '\n  ')}`).join('\n');
    throw new CommandError(`Pillar failed to render. Additional info follows:\n\n${listed}`);
  }

  select(names: readonly string[]): Selection {
    return new Map([[this.saltenv, names.map((pattern) => ({ pattern }))]]);
  }

  gather(names: readonly string[]): Tree {
    return gatherTree(this.context, this.select(names), this.problems);
  }

  compile(tree: Tree, options: CompileOptions = {}): Program {
    return compileTree(this.context, tree, this.problems, {
      ...options,
      orchestrationJid: this.args.orchestration_jid,
    });
  }

  /** Gives the faults found so far or, if there are none, what `produce` gives. Sets the return code to match. */
  unlessFaulty<T extends Value>(produce: () => T): T | string[] {
    this.context.job.retcode = this.problems.any ? EXIT_COMPILE_ERROR : 0;
    if (!this.problems.any) return produce();
    const { messages } = this.problems;
    return this.planning && !this.planning.unmask ? (secretsOf(this.context).mask(messages) as string[]) : messages;
  }

  run(tree: Tree): Value {
    const program = this.compile(tree);
    const { context, planning, runOptions } = this;
    const { plan = null } = this.args;
    const foresee = (): PlannedState[] =>
      withProgress(context, (onState) => planProgram(context, program, { ...runOptions, onState }, unforeseeable));
    return this.unlessFaulty(() => {
      if (planning) return reportPlan(context, foresee(), planning);
      const refusal = plan === null ? undefined : refuseIfChanged(context, plan, foresee);
      return (
        refusal ??
        this.report(
          withProgress(context, (onState) => execute(context, program, { ...runOptions, onState })),
          program,
        )
      );
    });
  }

  report(results: Dict, program: Program): Dict {
    this.context.job.retcode = runSucceeded(results, program) ? 0 : EXIT_STATE_FAILURE;
    this.context.job.requisites = { results, links: requisitesOfRun(program, results) };
    if (!this.args.terse && option(this.context, 'state_data') !== 'terse') return results;
    const isNews = (result: Dict): boolean => result.get('result') !== true || hasChanges(result);
    return new Dict([...results].filter(([, result]) => isNews(result as Dict)));
  }
}

function optionsFor(context: Context, { saltenv, pillarenv, test = null, state_events }: SessionArgs): Dict {
  const opts = withMasterOptions(context).set('test', isDryRun(context, test));
  if (saltenv !== null) {
    if (truthy(opts.get('lock_saltenv')) && saltenv !== opts.get('saltenv')) {
      throw new CommandError('lock_saltenv is enabled, saltenv cannot be changed');
    }
    opts.set('saltenv', saltenv);
    if (truthy(opts.get('pillarenv_from_saltenv'))) opts.set('pillarenv', saltenv);
  }
  if (pillarenv !== null) opts.set('pillarenv', pillarenv);
  if (typeof state_events === 'boolean') opts.set('state_events', state_events);
  return opts;
}

/** Any value of `test` but False asks for a dry run. Without one, grains, pillar and the configuration may. */
function isDryRun({ opts, grains, pillar }: Context, test: Value): boolean {
  if (isInPlan(opts)) return true;
  if (test !== null) return test !== false;
  const source = [grains, pillar, dictAt(pillar, 'master')].find((data) => data?.has('test'));
  return source?.get('test') === true || truthy(opts.get('test'));
}

function compilePillar({ minion }: Context, opts: Dict, { pillar }: SessionArgs): Dict {
  const [saltenv, pillarenv] = [textAt(opts, 'saltenv'), textAt(opts, 'pillarenv')];
  return minion.compilePillar({ saltenv, pillarenv, override: pillar instanceof Dict ? pillar : null });
}

/** Reads `a,b` or a list of names. */
export function splitNames(names: Value): string[] {
  if (Array.isArray(names)) return names.map(str);
  return str(names)
    .split(',')
    .map((name) => name.trim());
}
