import { type Args, InvocationError, param } from '@brine/plugin';
import { compareText, repr, splitLines, str, unifiedDiff } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';

const params = {
  args: param.rest(),
  kwargs: param.keywords(),
  survey_sort: param.text('down'),
  tgt_type: param.text('compound'),
};

type Pool = { pool: string[]; result: string };

function survey({ publisher }: RunnerContext, settings: Args<typeof params>): Pool[] {
  const {
    args: [tgt, fun, ...arg],
    kwargs: kwarg,
    survey_sort,
    tgt_type: tgtType,
  } = settings;
  if (tgt === undefined || fun === undefined) throw new InvocationError('A survey needs a target and a function');
  const { returns, silent } = publisher.run({ tgt, tgtType, fun: str(fun), arg, kwarg });
  returns.update(silent.map((id) => [id, false]));
  const pools = new Map<string, string[]>();
  for (const id of returns.keys().map(str).sort(compareText)) {
    const result = str(returns.get(id) ?? null);
    if (!pools.get(result)?.push(id)) pools.set(result, [id]);
  }
  const direction = survey_sort === 'up' ? 1 : -1;
  return [...pools]
    .map(([result, pool]) => ({ pool, result }))
    .sort((a, b) => direction * (a.pool.length - b.pool.length));
}

const hash = defineRunner({
  name: 'survey.hash',
  doc: 'Takes a target, a function and its arguments, and groups the minions by their answer. The largest group is first, unless `survey_sort` is `up`.',
  params,
  run: survey,
});

function describe(current: Pool, first: Pool): string {
  const heading = `minion pool :\n------------\n${repr(current.pool)}\npool size :\n----------\n    ${current.pool.length}`;
  if (current === first) return `${heading}\npool result :\n------------\n    ${first.result}\n`;
  const lines = ({ result }: Pool): string[] => splitLines(result).map((line) => `${line}\n`);
  const title = `differences from "${first.pool[0]}" results :`;
  const changes = unifiedDiff(lines(first), lines(current), first.pool[0], current.pool[0], 0).join('');
  return `${heading}\n${title}\n${'-'.repeat(title.length - 1)}\n${changes}\n`;
}

const diff = defineRunner({
  name: 'survey.diff',
  doc: "As `survey.hash`, and prints how each group's answer differs from the first one's.",
  params,
  run(context, args) {
    const pools = survey(context, args);
    for (const pool of pools) context.print(describe(pool, pools[0] as Pool));
    return pools;
  },
});

export const surveyRunners = [hash, diff];
