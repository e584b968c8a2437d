import type { Context } from '@brine/plugin';
import { defineFunction, param } from '@brine/plugin';
import { Dict, repr, str, Tuple, typeName, type Value } from '@brine/values';

// The minion daemon bundles this file, so it imports nothing else from the library.

/** Salt hands the publication to every function that takes `**kwargs`, and these functions show it. */
function withPublication(context: Context, kwargs: Dict): Dict {
  return kwargs.copy().update([...context.job.publication].map(([key, value]) => [`__pub_${str(key)}`, value]));
}

const className = (value: Value): string => `<class '${typeName(value)}'>`;
const anyArguments = { args: param.rest(), kwargs: param.keywords() };

export const instantTestFunctions = [
  defineFunction({
    name: 'test.ping',
    doc: 'Returns True, to show that the minion answers. It is not an ICMP ping.',
    params: {},
    instant: true,
    run: () => true,
  }),
  defineFunction({
    name: 'test.echo',
    doc: 'Returns its argument.',
    params: { text: param.value() },
    instant: true,
    run: (_context, { text }) => text,
  }),
  defineFunction({ name: 'test.true', doc: 'Returns True.', params: {}, instant: true, run: () => true }),
  defineFunction({ name: 'test.false', doc: 'Returns False.', params: {}, instant: true, run: () => false }),
  defineFunction({
    name: 'test.version',
    doc: 'Returns the Salt release that this minion matches. The `brineversion` grain gives its own.',
    params: {},
    instant: true,
    run: (context) => context.grains.get('saltversion') ?? null,
  }),
  defineFunction({
    name: 'test.arg',
    doc: 'Returns the arguments as the minion parsed them, with the publication under `__pub_` keys.',
    params: anyArguments,
    instant: true,
    run: (context, { args, kwargs }) => ({ args: new Tuple(args), kwargs: withPublication(context, kwargs) }),
  }),
  defineFunction({
    name: 'test.arg_clean',
    doc: 'As `test.arg`, without the keys that start with two underscores.',
    params: anyArguments,
    instant: true,
    run: (_context, { args, kwargs }) => ({
      args: new Tuple(args),
      kwargs: new Dict([...kwargs].filter(([key]) => !str(key).startsWith('__'))),
    }),
  }),
  defineFunction({
    name: 'test.arg_repr',
    doc: 'As `test.arg`, written as Python would print them.',
    params: anyArguments,
    instant: true,
    run: (context, { args, kwargs }) => ({
      args: repr(new Tuple(args)),
      kwargs: repr(withPublication(context, kwargs)),
    }),
  }),
  defineFunction({
    name: 'test.arg_type',
    doc: 'As `test.arg`, with the Python type of each argument in its place.',
    params: anyArguments,
    instant: true,
    run: (context, { args, kwargs }) => ({
      args: args.map(className),
      kwargs: new Dict([...withPublication(context, kwargs)].map(([key, value]) => [key, className(value)])),
    }),
  }),
  defineFunction({
    name: 'test.kwarg',
    doc: 'Returns the keyword arguments, with the publication under `__pub_` keys.',
    params: { kwargs: param.keywords() },
    instant: true,
    run: (context, { kwargs }) => withPublication(context, kwargs),
  }),
  defineFunction({
    name: 'test.outputter',
    doc: 'Returns `data`, for trying an outputter on it.',
    params: { data: param.value() },
    instant: true,
    run: (_context, { data }) => data,
  }),
  defineFunction({
    name: 'test.retcode',
    doc: "Returns True, and sets the job's return code.",
    params: { code: param.integer(42) },
    instant: true,
    run(context, { code }) {
      context.job.retcode = code;
      return true;
    },
  }),
];
