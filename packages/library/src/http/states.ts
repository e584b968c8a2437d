import { type Args, defineState, failed, type Outcome, param, type StateContext } from '@brine/plugin';
import { compileRegex, Dict, sequenceItems, str, type Value } from '@brine/values';
import { guarded } from '../file/define.ts';
import { redactUrl } from '../file/source/index.ts';
import { queryParams, request_interval, wait_for } from './params.ts';
import { keepTrying, query, queryUntilAnswered } from './query.ts';

const expectations = {
  match: param.text(null),
  match_type: param.text('string'),
  status: param.value(null),
  status_type: param.text('string'),
};

type CheckArgs = Args<typeof expectations & typeof queryParams> & { name: string; request_interval: number | null };
type Finding = readonly [isFound: boolean, subject: string];

function findText({ match, match_type }: CheckArgs, text: string): Finding[] {
  if (match === null) return [];
  if (match_type === 'pcre') return [[compileRegex(match).search(text) !== undefined, `Match pattern "${match}" was`]];
  return [[text.includes(match), `Match text "${match}" was`]];
}

function findStatus({ status, status_type }: CheckArgs, actual: string): Finding[] {
  if (status === null) return [];
  const wanted = str(status);
  if (status_type === 'pcre')
    return [[compileRegex(wanted).search(actual) !== undefined, `Status pattern "${wanted}" was`]];
  if (status_type === 'string') return [[actual === wanted, `Status ${wanted} was`]];
  const isListed = (sequenceItems(status) ?? [status]).map(str).includes(actual);
  return [[isListed, isListed ? `Status ${actual} was` : `Statuses ${wanted} were`]];
}

function argumentProblem({ match, status, match_type, status_type }: CheckArgs): string | undefined {
  if (match === null && status === null) return ' Either match text (match) or a status code (status) is required.';
  if (!['string', 'pcre'].includes(match_type)) return "'match_type' must be string or pcre";
  return ['string', 'pcre', 'list'].includes(status_type) ? undefined : "'status_type' must be string, pcre or list";
}

/** A request may change things, so a dry run sends one only to `test_url`. */
function check(context: StateContext, args: CheckArgs, seconds: number | null): Outcome {
  const name = redactUrl(args.name);
  const problem = argumentProblem(args);
  if (problem) return { ...failed(problem), name, extra: { data: new Dict() } };
  const request = { ...args, url: args.name, text: true, status: true, test: context.test };
  const data =
    seconds && !context.test
      ? queryUntilAnswered(context, request, seconds, args.request_interval)
      : query(context, request);
  const field = (key: Value): string => str(data.get(key) ?? '');
  const findings = [...findText(args, field('text')), ...findStatus(args, field('status'))];
  const comment = findings.map(([isFound, subject]) => `${subject} ${isFound ? '' : 'not '}found.`).join(' ');
  if (!context.test) return { name, result: findings.every(([isFound]) => isFound), comment, extra: { data } };
  const tried = args.test_url === null ? '' : `, TEST URL WAS: ${redactUrl(args.test_url)}`;
  return { name, result: null, comment: `${comment} (TEST MODE${tried})`, extra: { data } };
}

const resultOrder = ['name', 'result', 'comment', 'changes'] as const;

export const httpStates = [
  defineState({
    name: 'http.query',
    doc: 'Makes an HTTP request, and succeeds if the body holds `match` and the status is `status`.',
    params: { name: param.text(), ...expectations, wait_for: param.number(null), ...queryParams, request_interval },
    resultOrder,
    plan: (context, args) => guarded(() => check(context, args, args.wait_for)),
  }),
  defineState({
    name: 'http.wait_for_successful_query',
    doc: 'Repeats the `http.query` state until it succeeds, for at most `wait_for` seconds.',
    params: { name: param.text(), wait_for, ...queryParams, ...expectations, request_interval },
    resultOrder,
    plan(context, args) {
      const seconds = argumentProblem(args) ? 0 : args.wait_for;
      const attempt = (): Outcome => check(context, args, null);
      return guarded(() => keepTrying(seconds, args.request_interval, attempt, ({ result }) => result !== false));
    },
  }),
];
