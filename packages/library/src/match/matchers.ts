import { compileTarget, TargetError } from '@brine/match';
import { type AnyFunction, type Context, defineFunction, param } from '@brine/plugin';
import { dictAt, str, type Value } from '@brine/values';

interface Question {
  readonly tgt: Value;
  readonly minion_id?: string | null;
  readonly delimiter?: string;
}

/** Whether this minion matches. A bad expression matches nothing, with a warning, as templates rely on that. */
export function matchesMinion(context: Context, type: string, { tgt, minion_id, delimiter }: Question): boolean {
  const { opts, grains, pillar } = context;
  const tolerate = (problem: string): void => context.warn(`match.${type}: ${problem}`);
  try {
    const target = compileTarget(tgt, type, { delimiter, nodegroups: dictAt(opts, 'nodegroups'), tolerate });
    return target.matches({ id: minion_id || str(opts.get('id') ?? ''), grains, pillar });
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    tolerate(error.message);
    return false;
  }
}

function byId(type: string, subject: string): AnyFunction {
  return defineFunction({
    name: `match.${type}`,
    doc: `Tells whether this minion matches ${subject}. \`minion_id\` stands in for its own id.`,
    params: { tgt: param.value(), minion_id: param.text(null) },
    run: (context, args) => matchesMinion(context, type, args),
  });
}

function byData(type: string, subject: string): AnyFunction {
  return defineFunction({
    name: `match.${type}`,
    doc: `Tells whether this minion's ${subject}, in any letter case.`,
    params: { tgt: param.value(), delimiter: param.text(':') },
    run: (context, args) => matchesMinion(context, type, args),
  });
}

export const matchers: readonly AnyFunction[] = [
  byId('compound', 'a compound target'),
  byId('glob', 'a glob of ids'),
  byId('list', 'a list of ids'),
  byId('pcre', 'a regular expression, from the start of its id'),
  byData('grain', 'grains match `key:glob`'),
  byData('grain_pcre', 'grains match `key:regular expression`'),
  byData('pillar', 'pillar matches `key:glob`'),
  byData('pillar_pcre', 'pillar matches `key:regular expression`'),
  defineFunction({
    name: 'match.ipcidr',
    doc: 'Tells whether this minion has the given address, or one within the given network.',
    params: { tgt: param.value() },
    run: (context, args) => matchesMinion(context, 'ipcidr', args),
  }),
];
