import { sleepSync } from '@brine/host';
import { type Context, defineState, failed, param, succeeded } from '@brine/plugin';
import { compare, Dict, equals, PyError, str, truthy, type Value } from '@brine/values';

type Test = (result: Value, expected: Value) => boolean;

const OPERATORS = new Map<string, Test>([
  ['eq', equals],
  ['ne', (a, b) => !equals(a, b)],
  ['lt', (a, b) => compare(a, b, '<') < 0],
  ['le', (a, b) => compare(a, b, '<=') <= 0],
  ['gt', (a, b) => compare(a, b, '>') > 0],
  ['ge', (a, b) => compare(a, b, '>=') >= 0],
  ['contains', contains],
]);

function contains(whole: Value, part: Value): boolean {
  if (whole instanceof Dict) return whole.has(part);
  if (Array.isArray(whole)) return whole.some((item) => equals(item, part));
  return typeof whole === 'string' && whole.includes(str(part));
}

function testFor(context: Context, operator: string): Test | undefined {
  if (!context.functions.get(operator)) return OPERATORS.get(operator);
  return (result, expected) => truthy(context.call(operator, [result, expected]));
}

export const untilNoEval = defineState({
  name: 'loop.until_no_eval',
  doc: 'Calls the function `name` every `period` seconds until its result fits `expected`. `compare_operator` is eq, ne, lt, le, gt, ge, contains, or a function of both values.',
  params: {
    name: param.text(),
    expected: param.value(),
    compare_operator: param.text('eq'),
    timeout: param.number(60),
    period: param.number(1),
    init_wait: param.number(0),
    args: param.list(null),
    kwargs: param.dict(null),
  },
  plan(context, { name, expected, compare_operator, timeout, period, init_wait, args, kwargs }) {
    // An earlier state may supply the function, so a dry run does not insist on it.
    if (!context.test && !context.functions.get(name)) return failed(`Module.function "${name}" is unavailable.`);
    const fits = testFor(context, compare_operator);
    if (!fits) return failed(`Invalid operator "${compare_operator}" supplied.`);
    return {
      comment: `Would have waited for "${name}" to produce "${str(expected)}".`,
      apply() {
        sleepSync(init_wait * 1000);
        const deadline = performance.now() + timeout * 1000;
        let attempts = 0;
        try {
          do {
            attempts++;
            if (fits(context.call(name, args ?? [], kwargs?.copy() ?? new Dict()), expected)) {
              return succeeded(`Call provided the expected results in ${attempts} attempts`);
            }
            sleepSync(period * 1000);
          } while (performance.now() < deadline);
        } catch (error) {
          if (!(error instanceof PyError)) throw error;
          return failed(`Exception occurred while executing ${name}: ${error.message}`);
        }
        return failed(`Call did not produce the expected result after ${attempts} attempts`);
      },
    };
  },
});
