import type { Context, FileClient, Rendered, Renderer, RenderRequest } from '@brine/plugin';
import { Dict, didYouMean, textAt, textsAt } from '@brine/values';
import { jsonStage, textStage, tomlStage, yamlStage } from './data-stages.ts';
import { jinjaStage } from './jinja/stage.ts';
import { overseerOf } from './overseer.ts';
import { pythonStage } from './python-stage.ts';
import { decryptingStage } from './secrets/decrypt.ts';
import { decodeSource, withoutBom } from './source.ts';
import { fileError, type Piped, type RenderTask, type Stage } from './stage.ts';
import { stateconfStage } from './stateconf/stage.ts';

const ENGINES: ReadonlyMap<string, Stage> = new Map([
  ['jinja', jinjaStage],
  ['py', pythonStage],
]);
const BASIC_STAGES: ReadonlyMap<string, Stage> = new Map([
  ...ENGINES,
  ['gpg', decryptingStage('gpg')],
  ['json', jsonStage],
  ['nacl', decryptingStage('nacl')],
  ['text', textStage],
  ['toml', tomlStage],
  ['yaml', yamlStage],
]);
const STAGES: ReadonlyMap<string, Stage> = new Map([...BASIC_STAGES, ['stateconf', stateconfStage(BASIC_STAGES)]]);

export const RENDERERS: readonly string[] = [...STAGES.keys()];

/** Imports come from `templates` when it is given, as for pillar, and otherwise from the context's files. */
export function createRenderer(context: Context, templates?: FileClient): Renderer {
  const taskFor = (request: RenderRequest, makesData: boolean): RenderTask => {
    return { context, request, templates: templates ?? context.files, file: request.path ?? '<template>', makesData };
  };
  return {
    renderData(request, defaultPipe) {
      const render = (): Rendered => renderData(taskFor(request, true), defaultPipe);
      return overseerOf(context)?.renderData(request, render) ?? render();
    },
    renderText(request, engine) {
      const render = (): string => renderText(taskFor(request, false), engine);
      return overseerOf(context)?.renderText(request, engine, render) ?? render();
    },
  };
}

function renderData(task: RenderTask, defaultPipe: string | undefined): Rendered {
  const text = withoutBom(decodeSource(task.request.source, task.file));
  const pipe = /^#!(?!\/)(.*)/.exec(text)?.[1] ?? defaultPipe ?? textAt(task.context.opts, 'renderer') ?? 'jinja|yaml';
  const steps = text.trim() === '' ? [] : parsePipe(pipe, task);
  let piped: Piped = { data: steps.length > 0 ? text : new Dict() };
  for (const [stage, argline] of steps) piped = stage(piped, task, argline);
  return { data: piped.data, locate: piped.locate ?? (() => undefined) };
}

function renderText(task: RenderTask, engine: string): string {
  const stage = ENGINES.get(engine);
  if (!stage) throw fileError(task, `Specified template format ${engine} is not supported`);
  return stage({ data: decodeSource(task.request.source, task.file) }, task, '').data as string;
}

/** Reads a pipe such as `jinja|yaml`, or its old spelling `yaml_jinja`. */
function parsePipe(pipe: string, task: RenderTask): [stage: Stage, argline: string][] {
  const parts = pipe
    .trim()
    .replace(/^(yaml|json|yamlex)_(jinja|mako|wempy)$/, '$2|$1')
    .split('|');
  return parts.flatMap((part): [Stage, string][] => {
    const [name = '', ...words] = part.trim().split(' ');
    if (!isAllowed(name, task.context)) return [];
    const stage = STAGES.get(name);
    if (stage) return [[stage, words.join(' ').trim()]];
    const hint = didYouMean(name, RENDERERS) || ` The renderers are ${RENDERERS.join(', ')}.`;
    throw fileError(task, `The renderer '${name}' is not available.${hint}`);
  });
}

function isAllowed(name: string, { opts, log }: Context): boolean {
  const whitelist = textsAt(opts, 'renderer_whitelist');
  const allowed =
    (whitelist.length === 0 || whitelist.includes(name)) && !textsAt(opts, 'renderer_blacklist').includes(name);
  if (!allowed) log.warning(`The renderer "${name}" is disallowed by configuration and will be skipped.`);
  return allowed;
}
