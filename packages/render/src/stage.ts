import type { Context, FileClient, Rendered, RenderRequest } from '@brine/plugin';
import { SourceError, type Value } from '@brine/values';

/** What passes from one renderer of a pipe to the next. */
export interface Piped {
  readonly data: Value;
  /** For text that a template produced: an error placed where the template wrote `data[offset]`. */
  readonly errorAt?: (offset: number, reason: string) => SourceError;
  readonly locate?: Rendered['locate'];
}

/** One text on its way through the renderers. */
export interface RenderTask {
  readonly context: Context;
  readonly request: RenderRequest;
  /** Where imports and includes are found. */
  readonly templates: FileClient;
  /** The name that errors show. */
  readonly file: string;
  /** True for an SLS or top file, and false for a file template. */
  readonly makesData: boolean;
}

/** A renderer. `argline` is what follows its name in the pipe. */
export type Stage = (input: Piped, task: RenderTask, argline: string) => Piped;

/** A fault of the file as a whole, such as its `#!` line. */
export function fileError({ file }: RenderTask, reason: string): SourceError {
  return new SourceError(reason, { file, line: 1, column: 1 });
}

export function textInput({ data }: Piped, task: RenderTask, renderer: string): string {
  if (typeof data === 'string') return data;
  throw fileError(task, `The '${renderer}' renderer needs text, but the renderer before it gave data`);
}
