import { EXPLAIN_PARAMS, explainPillar, showPillarTop } from '@brine/pillar';
import { type Context, param } from '@brine/plugin';
import { Dict, dict, dictAt, truthy } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';
import { forgetData, knownMinions } from './minions.ts';

/** What a pillar template would see of a minion: its id and cached grains. */
function standIn(context: RunnerContext, id: string | null, moreGrains = new Dict()): Context {
  const cached = dictAt(context.minionData(), id);
  const grains = (cached && dictAt(cached, 'grains')) ?? new Dict();
  return context.masterMinion(dict({ id: id ?? undefined }), grains.update(moreGrains));
}

const saltenv = param.text('base');
const ANY_MINION = { minion: param.text('*'), kwargs: param.keywords(), saltenv, pillarenv: param.text(null) };

const showTop = defineRunner({
  name: 'pillar.show_top',
  doc: 'Shows the merged pillar top files, as they render for a minion, or else their faults.',
  params: { minion: param.text(null), saltenv },
  run(context, args) {
    const { top, errors } = showPillarTop(standIn(context, args.minion), { saltenv: args.saltenv });
    if (errors.length === 0) return top;
    context.flagProblem();
    return errors;
  },
});

const showPillar = defineRunner({
  name: 'pillar.show_pillar',
  doc: "Compiles a minion's pillar from its cached grains. Other keyword arguments are taken as grains.",
  params: ANY_MINION,
  run(context, { minion, kwargs, ...request }) {
    const pillar = standIn(context, minion, kwargs).minion.compilePillar(request);
    if (pillar.has('_errors')) context.flagProblem();
    return pillar;
  },
});

const explain = defineRunner({
  name: 'pillar.explain',
  doc: "Names the file and line that set each value at or below a key of a minion's pillar, and those that it overrode, with their values.",
  params: { key: param.text(), minion: param.text(), ...EXPLAIN_PARAMS },
  outputter: 'explain',
  run(context, { key, minion, ...args }) {
    if (!context.minionData().has(minion)) {
      context.warn(`The master has no grains of '${minion}', so this pillar is compiled without any`);
    }
    return explainPillar(standIn(context, minion), key, args);
  },
});

const CACHE_PARAMS = {
  minion: param.text('*'),
  kwargs: param.ignoredKeywords(),
  saltenv: param.unsupported('base', 'one pillar is cached for each minion'),
  pillarenv: param.unsupported(null, 'one pillar is cached for each minion'),
};

const showCache = defineRunner({
  name: 'pillar.show_pillar_cache',
  doc: 'Shows the pillar that the master has cached for the minions that fit a glob. False without `minion_data_cache`.',
  params: CACHE_PARAMS,
  run: (context, { minion }) =>
    truthy(context.opts.get('minion_data_cache')) &&
    new Dict(knownMinions(context, minion).flatMap(({ id, pillar }) => (pillar.size > 0 ? [[id, pillar]] : []))),
});

const clearCache = defineRunner({
  name: 'pillar.clear_pillar_cache',
  doc: 'Drops the pillar that the master has cached for the minions that fit a glob. False without `minion_data_cache`.',
  params: CACHE_PARAMS,
  run(context, { minion }) {
    if (!truthy(context.opts.get('minion_data_cache'))) return false;
    forgetData(context, knownMinions(context, minion), 'pillar');
    return true;
  },
});

export const pillarRunners = [explain, showTop, showPillar, showCache, clearCache];
