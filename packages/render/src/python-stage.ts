import { Dict, dict } from '@brine/values';
import { whileRendering } from './rendering.ts';
import { fileError, type Stage, textInput } from './stage.ts';

/** `#!py` and `template: py`. */
export const pythonStage: Stage = (input, task, argline) => {
  const { context, request, file, makesData } = task;
  const { saltenv, sls = '', localPath, variables: given = new Dict() } = request;
  const own = makesData ? { sls, __sls__: sls, argline } : { context: given };
  const variables = dict({ saltenv, __env__: saltenv, ...own }).update(given);
  const source = textInput(input, task, 'py');
  const data = whileRendering(context, () =>
    context.extensions.renderPython(context, { source, file, localPath, variables }),
  );
  context.files.forget?.();
  if (makesData || typeof data === 'string') return { data };
  if (data instanceof Uint8Array) return { data: Buffer.from(data).toString() };
  throw fileError(task, 'The run() of a template must return text');
};
