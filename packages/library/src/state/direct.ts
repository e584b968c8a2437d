import { readFileSync } from 'node:fs';
import { statIfExists } from '@brine/host';
import { type Context, defineFunction, InvocationError, param, type RenderRequest } from '@brine/plugin';
import {
  argumentsFor,
  gatherFile,
  hasFailed,
  invalidKeywords,
  PARALLEL_FUNCTION,
  performSpawnedTask,
  performTask,
  RunCounter,
  resolveState,
  tagOf,
} from '@brine/state';
import { Dict, deepCopy, dict, SourceError, type Value } from '@brine/values';
import { inTurn } from './queue.ts';
import { EXIT_COMPILE_ERROR, EXIT_STATE_FAILURE, RUN_PARAMS, SESSION_PARAMS, Session } from './session.ts';

// The functions that are given their states, and need no SLS on the file server.

const test = param.value(null);
const queue = param.value(null);
const KEYWORDS = { kwargs: param.ignoredKeywords(), ...RUN_PARAMS };

/** Calls one chunk, with no regard to its requisites. Gives its result, or why it cannot be called. */
function callChunk(context: Context, low: Dict): Dict | string[] {
  const state = resolveState(context, low);
  if (Array.isArray(state)) {
    context.job.retcode = EXIT_COMPILE_ERROR;
    return state;
  }
  const invalid = invalidKeywords(state, low, argumentsFor(state, low));
  if (invalid !== undefined) throw new InvocationError(invalid);
  const result = performTask(context, { low, lowstate: [], requisites: () => [] }, new RunCounter());
  context.job.retcode = hasFailed(result) ? EXIT_STATE_FAILURE : 0;
  return result;
}

// `force` is an argument of many states, and has no other meaning here.
const { force: _force, ...SINGLE_PARAMS } = SESSION_PARAMS;

const single = defineFunction({
  name: 'state.single',
  doc: 'Applies one state function, such as `pkg.installed`. Other keyword arguments go to the state.',
  params: { fun: param.text(), name: param.value(), test, queue, kwargs: param.keywords(), ...SINGLE_PARAMS },
  outputter: 'highstate',
  run: (context, args) =>
    inTurn(context, 'state.single', args, () => {
      const { name, kwargs, saltenv } = args;
      const [state, fun] = args.fun.split('.');
      if (fun === undefined) {
        context.job.retcode = EXIT_COMPILE_ERROR;
        return 'Invalid function passed';
      }
      const low = kwargs.update(dict({ state, fun, __id__: name, name, saltenv: saltenv ?? undefined }));
      const result = callChunk(new Session(context, { ...args, force: false }).context, low);
      return Array.isArray(result) ? result : dict().set(tagOf(low), result);
    }),
});

const low = defineFunction({
  name: 'state.low',
  doc: 'Applies one low chunk: a dictionary with `state`, `fun`, `name` and the arguments.',
  params: { data: param.dict(), queue, kwargs: param.ignoredKeywords(), test, ...SESSION_PARAMS },
  run: (context, args) =>
    inTurn(context, 'state.low', args, () => {
      const missing = ['state', 'fun', 'name'].filter((key) => !args.data.has(key));
      if (missing.length > 0) {
        context.job.retcode = EXIT_COMPILE_ERROR;
        return missing.map((key) => `Missing "${key}" data`);
      }
      return callChunk(new Session(context, args).context, dict({ __id__: args.data.get('name') }).update(args.data));
    }),
});

const high = defineFunction({
  name: 'state.high',
  doc: 'Applies high data, such as `{"vim": {"pkg": ["installed"]}}`.',
  params: { data: param.value(), test, queue, ...KEYWORDS },
  run: (context, args) =>
    inTurn(context, 'state.high', args, () => {
      const session = new Session(context, args);
      if (args.data instanceof Dict) return session.run({ high: deepCopy(args.data), includes: new Map() });
      session.problems.add('High data is not a dictionary and is invalid');
      return session.unlessFaulty(() => null);
    }),
});

function runText(session: Session, path: string, request: Pick<RenderRequest, 'source' | 'localPath'>): Value {
  const { context, problems, saltenv } = session;
  try {
    const rendered = context.renderer.renderData({ ...request, path, saltenv, sls: path });
    const file = { path, source: request.source, rendered, broughtBy: undefined };
    return session.run(gatherFile(context, file, saltenv, problems));
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    problems.addRenderFault(`Rendering SLS '${saltenv}:${path}' failed: `, error, undefined);
    return session.unlessFaulty(() => null);
  }
}

const template = defineFunction({
  name: 'state.template',
  doc: 'Applies an SLS file that is on the minion, given by its path.',
  params: { tem: param.text(), queue, ...KEYWORDS, test },
  outputter: 'highstate',
  run: (context, args) =>
    inTurn(context, 'state.template', args, () => {
      const session = new Session(context, args).requirePillar();
      const path = args.tem.endsWith('.sls') ? args.tem : `${args.tem}.sls`;
      if (statIfExists(path)?.isFile()) return runText(session, path, { source: readFileSync(path), localPath: path });
      session.problems.add(`Specified SLS ${path} on local filesystem cannot be found.`);
      return session.unlessFaulty(() => null);
    }),
});

const templateStr = defineFunction({
  name: 'state.template_str',
  doc: 'Applies an SLS that is given as text.',
  params: template.params,
  outputter: 'highstate',
  run: (context, args) =>
    inTurn(context, 'state.template_str', args, () =>
      // Salt numbers the states of files only, so these run in the order of their names.
      runText(new Session(context, args, dict({ state_auto_order: false })), '<template-str>', { source: args.tem }),
    ),
});

const parallelTask = defineFunction({
  name: PARALLEL_FUNCTION,
  doc: 'Performs a `parallel: True` state for a state run in another process. Use `state.single` to apply one state.',
  params: { task: param.dict() },
  run: (context, { task }) => performSpawnedTask(context, task),
});

export const directFunctions = [single, low, high, template, templateStr, parallelTask];
