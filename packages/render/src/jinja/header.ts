import { Dict, parseJson, SourceError, type SourcePosition } from '@brine/values';
import type { RenderTask } from '../stage.ts';

/** A template without its `#jinja2: {...}` line, which sets options for that one file. */
export interface Headed {
  readonly body: string;
  readonly options: Dict;
  /** Turns an error in `body` into one in the file as it was written. */
  place(error: SourceError): SourceError;
}

export function readHeader(text: string, { file, context }: RenderTask): Headed {
  if (!text.startsWith('#!') && !text.startsWith('#jinja2:')) return headless(text);
  const [whole = '', shebang = '', payload = ''] = /^(#!(?!\/)[^\n]*\n)?#jinja2:([^\n]*)\n?/.exec(text) ?? [];
  const options = payload.trim() === '' ? undefined : parseOptions(payload);
  if (!options) {
    if (payload.trim() !== '') context.log.warning(`Ignoring the '#jinja2:' line of ${file}: it is not a JSON object`);
    return headless(text);
  }
  const headerLine = shebang ? 2 : 1;
  const shift = (position: SourcePosition): SourcePosition =>
    position.file === file && position.line >= headerLine ? { ...position, line: position.line + 1 } : position;
  return {
    body: shebang + text.slice(whole.length),
    options,
    place: ({ reason, position, source, chain }) =>
      new SourceError(reason, shift(position), position.file === file ? text : source, chain.map(shift)),
  };
}

function headless(body: string): Headed {
  return { body, options: new Dict(), place: (error) => error };
}

function parseOptions(payload: string): Dict | undefined {
  try {
    const options = parseJson(payload);
    return options instanceof Dict ? options : undefined;
  } catch (error) {
    if (error instanceof SourceError) return undefined;
    throw error;
  }
}
