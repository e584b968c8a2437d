import { type AnyFunction, defineCallable, type FunctionSpec, type Params, param } from '@brine/plugin';
import { Dict, type Literal, str, Tuple, traverse } from '@brine/values';
import type { InstantContext } from './context.ts';

// The runners that the master's daemon answers itself. Importing only this keeps the others out of it.

function defineInstant<P extends Params>(spec: FunctionSpec<P, Literal, InstantContext>): AnyFunction<InstantContext> {
  return defineCallable({ ...spec, instant: true });
}

const anything = { args: param.rest(), kwargs: param.keywords() };

const arg = defineInstant({
  name: 'test.arg',
  doc: 'Returns its arguments, less the keywords that start with two underscores.',
  params: anything,
  run: (_, { args, kwargs }) => ({
    args: new Tuple(args),
    kwargs: new Dict([...kwargs].filter(([key]) => !str(key).startsWith('__'))),
  }),
});

const rawArg = defineInstant({
  name: 'test.raw_arg',
  doc: 'Returns all of its arguments.',
  params: anything,
  run: (_, { args, kwargs }) => ({ args: new Tuple(args), kwargs }),
});

const sendEvent = defineInstant({
  name: 'event.send',
  doc: "Puts an event on the master's bus. False if the master is not running.",
  params: { tag: param.text(), data: param.dict(null) },
  run: ({ fire }, { tag, data }) => fire(tag, data ?? new Dict()),
});

const getOption = defineInstant({
  name: 'config.get',
  doc: "Looks up a value in the master's configuration. `key` may be a path, such as `file_roots:base`.",
  params: { key: param.text(), default: param.value(''), delimiter: param.text(':') },
  run({ opts }, args) {
    const value = traverse(opts, args.key, args.delimiter);
    return value === undefined ? args.default : value;
  },
});

export const instantRunners = [arg, rawArg, sendEvent, getOption];
