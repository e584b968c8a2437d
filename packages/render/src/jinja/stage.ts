import { Environment, readSyntax, type Syntax } from '@brine/jinja';
import { Dict, dictAt, PyError, SourceError, str, truthy } from '@brine/values';
import { overseerOf } from '../overseer.ts';
import { whileRendering } from '../rendering.ts';
import { fileError, type RenderTask, type Stage, textInput } from '../stage.ts';
import { saltDialect } from './dialect.ts';
import { readHeader } from './header.ts';
import { createLoader } from './loader.ts';
import { templateVariables } from './variables.ts';

export const jinjaStage: Stage = (input, task, argline) => {
  if (argline !== '' && argline !== '-s') throw fileError(task, `Unknown renderer option: ${argline}`);
  const text = textInput(input, task, 'jinja');
  const { body, options, place } = readHeader(text, task);
  const globals = templateVariables(task);
  const environment = new Environment(overseerOf(task.context)?.dialect ?? saltDialect(), {
    syntax: syntaxFor(task, (globals.get('sls') ?? '') === '' ? 'jinja_env' : 'jinja_sls_env', options),
    strict: !truthy(task.context.opts.get('allow_undefined')),
    loader: createLoader(task),
    globals,
    host: task.context,
  });
  try {
    const rendering = whileRendering(task.context, () => environment.render({ source: body, file: task.file }));
    return {
      // Jinja drops one final newline, and Salt adds one even where `keep_trailing_newline` kept it.
      data: text.endsWith('\n') ? `${rendering.text}\n` : rendering.text,
      errorAt: (offset, reason) => place(rendering.errorAt(Math.min(offset, rendering.text.length), reason)),
    };
  } catch (error) {
    throw error instanceof SourceError ? place(error) : error;
  }
};

const LEGACY_OPTIONS = ['jinja_trim_blocks', 'jinja_lstrip_blocks'];

function syntaxFor(task: RenderTask, optionName: string, header: Dict): Partial<Syntax> {
  const { opts, log } = task.context;
  const legacy = LEGACY_OPTIONS.filter((name) => truthy(opts.get(name)));
  const configured = dictAt(opts, optionName);
  if (legacy.length === 0 && !configured?.size && header.size === 0) return {};
  const settings = [
    ...(configured ?? []),
    ...legacy.map((name) => [name.slice('jinja_'.length), true] as const),
    ...header,
  ];
  try {
    const { syntax, unknown } = readSyntax(new Dict(settings.map(([key, value]) => [str(key).toLowerCase(), value])));
    for (const name of unknown) log.warning(`Jinja2 environment ${name} is not recognized`);
    return syntax;
  } catch (error) {
    if (!(error instanceof PyError)) throw error;
    throw fileError(task, `Bad Jinja option in ${optionName} or the '#jinja2:' line: ${error.message}`);
  }
}
