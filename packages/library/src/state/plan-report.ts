import { type Context, secretsOf } from '@brine/plugin';
import type { PlannedState } from '@brine/state';
import {
  Dict,
  dict,
  dictAt,
  maskSecrets,
  PLACEHOLDER,
  type Secrets,
  str,
  textAt,
  textsAt,
  traverse,
  truthy,
  type Value,
} from '@brine/values';
import { savePlan } from './saved-plans.ts';

export interface Planning {
  readonly unmask: boolean;
  /** The arguments to remember with the plan. Without them it is not saved. */
  readonly saved?: Dict | undefined;
}

const PLANNING = '__planning__';
const [EXIT_NOT_PLANNED, EXIT_WOULD_FAIL] = [1, 2];

/** A context in which the next state function plans its tree in place of running it. */
export function planning(context: Context, request: Planning): Context {
  return context.derive({ opts: context.opts.copy().set(PLANNING, dict({ ...request })) });
}

/** Takes the request out of the options, so that a state function that a template calls is not affected. */
export function takePlanning(opts: Dict): Planning | undefined {
  const request = opts.pop(PLANNING);
  return request instanceof Dict
    ? { unmask: truthy(request.get('unmask')), saved: dictAt(request, 'saved') }
    : undefined;
}

/** What `state.plan` returns. docs/planning.md describes it. */
export function reportPlan(context: Context, states: readonly PlannedState[], { unmask, saved }: Planning): Dict {
  const kind = ({ action, unknown }: PlannedState): string => (unknown === undefined ? action : 'unknown');
  const count = (wanted: string): number => states.filter((state) => kind(state) === wanted).length;
  const news = states.filter((state) => kind(state) !== 'none');
  const secrets = unmask || news.length === 0 ? undefined : secretsAmong(context, states);
  if (saved) savePlan(context, states, saved);
  context.job.retcode = count('fail') > 0 ? EXIT_WOULD_FAIL : 0;
  return dict({
    plan: saved ? context.job.jid : null,
    summary: { change: count('change'), unknown: count('unknown'), fail: count('fail'), unchanged: count('none') },
    states: news.map((state) => describe(state, secrets)),
  });
}

/** A run that could not start gives a list of reasons, whichever way `state.apply` puts them. */
export function asPlan(context: Context, returned: Value): Value {
  if (!(returned instanceof Dict) || returned.has('summary')) return returned;
  const [first] = returned.values();
  context.job.retcode ||= EXIT_NOT_PLANNED;
  return [first instanceof Dict ? str(first.get('comment') ?? null) : str(first ?? null)];
}

/** Beside the pillar's: what states take from it whole, and arguments such as `password`. */
function secretsAmong(context: Context, states: readonly PlannedState[]): Secrets {
  const secrets = secretsOf(context);
  for (const { low, changes } of states) {
    // It reports plain digests, from which a short secret could be guessed.
    if (low.get('state') === 'file' && low.get('fun') === 'decode') secrets.add(changes);
    for (const path of textsAt(low, 'contents_pillar')) {
      secrets.add(traverse(context.pillar, path, textAt(low, 'contents_delimiter') ?? ':') ?? null);
    }
    for (const [key, value] of low) {
      if (/passw|secret|token/.test(str(key))) secrets.add(value);
    }
  }
  return secrets;
}

function describe(state: PlannedState, secrets: Secrets | undefined): Dict {
  const { low, action, files, triggers, unknown } = state;
  const isHidden = truthy(low.get('no_log'));
  const masked = (value: Value): Value => (secrets ? secrets.mask(value) : value);
  const shown = (value: Value): Value => (isHidden ? maskSecrets(value) : masked(value));
  return dict({
    id: masked(low.get('__id__') ?? null),
    sls: low.get('__sls__') ?? null,
    function: `${textAt(low, 'state')}.${textAt(low, 'fun')}`,
    name: shown(low.get('name') ?? null),
    listens: state.tag.endsWith('_|-mod_watch') || undefined,
    action,
    comment: shown(state.comment),
    changes: masked(isHidden ? maskSecrets(state.changes) : state.changes),
    diffs:
      files.length === 0
        ? undefined
        : isHidden
          ? { [PLACEHOLDER]: PLACEHOLDER }
          : masked(new Dict(files.map(({ path, diff }) => [path, diff]))),
    triggered_by: triggers.length > 0 ? masked([...triggers]) : undefined,
    unknown: unknown && masked(unknown),
    every_run: state.isRoutine || undefined,
  });
}
