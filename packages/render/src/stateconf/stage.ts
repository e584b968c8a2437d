import { Dict, deepCopy, dict, dictAt } from '@brine/values';
import { fileError, type Piped, type RenderTask, type Stage, textInput } from '../stage.ts';
import { addMarker, chainStates, declarationsOf, expandShortForms, qualifyIds, StateconfError } from './rewrite.ts';

const END_OF_SETTINGS = /#\s*-+\s*end of state config\s*-+/;
const USAGE = 'Usage: #!stateconf [-Gosp] [DATA_RENDERER . TEMPLATE_RENDERER]';

/** The arguments of the job's `stateconf.set` states by ID: as declared, and as other files extend them. */
const jobSettings = () => ({ declared: new Dict(), extended: new Dict() });

/** Renders an SLS whose IDs may be local to it, and whose head may declare settings for the rest. */
export function stateconfStage(stages: ReadonlyMap<string, Stage>): Stage {
  return (input, task, argline) => {
    const [, options = '', pipe = ''] = /^((?:-\S+\s*)*)(.*)/.exec(argline) ?? [];
    if (/[^-\sGosp]/.test(options)) throw fileError(task, USAGE);
    if (options.includes('p')) return rewrite({ data: deepCopy(input.data) }, task, options);
    const [toData, toText] = (pipe || 'yaml . jinja').split(/\s+\.\s+/).map((part) => {
      const [name = '', ...words] = part.split(' ');
      const stage = stages.get(name);
      if (!stage) throw fileError(task, `The renderer '${name}' is not available.`);
      return (piped: Piped, inner: RenderTask) => stage(piped, inner, words.join(' '));
    });
    if (!toData || !toText) throw fileError(task, USAGE);
    const render = (text: string, settings: Dict): Piped => {
      const inner = withVariables(task, settings);
      return toData(toText({ data: text }, inner), inner);
    };
    const text = textInput(input, task, 'stateconf');
    const end = text.search(END_OF_SETTINGS);
    if (end >= 0) rewrite(render(text.slice(0, end), new Dict()), task, 'G');
    return rewrite(render(text, settingsFor(task)), task, options);
  };
}

function withVariables(task: RenderTask, settings: Dict): RenderTask {
  const { sls = '', variables = [] } = task.request;
  const folder = sls.replace(/\.[^.]*$/, '').replaceAll('.', '/');
  const all = dict({ sls_dir: folder || '.' }).update(variables);
  return { ...task, request: { ...task.request, variables: all.update(settings) } };
}

function settingsFor({ context, request }: RenderTask): Dict {
  const prefix = `${request.sls}::`;
  const local = (id: string): string => (id.startsWith(prefix) ? id.slice(prefix.length) : id);
  return new Dict([...context.scratch(jobSettings).declared].map(([id, values]) => [local(String(id)), values]));
}

function rewrite({ data: high, locate }: Piped, task: RenderTask, options: string): Piped {
  if (!(high instanceof Dict)) return { data: high };
  const { sls = '', saltenv } = task.request;
  try {
    expandShortForms(high, sls, saltenv);
    if (options.includes('o')) chainStates(high);
    const first = declarationsOf(high).slice(0, 1);
    if (options.includes('s') && first.length > 0) addMarker(high, '.start', 'require_in', first);
    if (!options.includes('G')) addMarker(high, '.goal', 'require', declarationsOf(high));
    const renamed = qualifyIds(high, sls);
    rememberSettings(high, task);
    return { data: high, locate: (container, key) => locate?.(container, renamed.get(key) ?? key) };
  } catch (error) {
    throw error instanceof StateconfError ? fileError(task, error.message) : error;
  }
}

/** A file is rendered before those that it includes, so its extensions are known when their settings are read. */
function rememberSettings(high: Dict, { context }: RenderTask): void {
  const { declared, extended } = context.scratch(jobSettings);
  const collect = (states: Dict | undefined, into: Dict, overrides: Dict): void => {
    for (const { id, args } of declarationsOf(states).filter(({ module }) => module === 'stateconf')) {
      const values = dictAt(into, id) ?? new Dict();
      for (const arg of args) if (arg instanceof Dict) values.update(deepCopy(arg));
      into.set(id, values.update(dictAt(overrides, id) ?? []));
    }
  };
  collect(dictAt(high, 'extend'), extended, new Dict());
  collect(high, declared, extended);
}
