import { buildDict, Callable, define, defineWithContext, textOf } from '@brine/jinja';
import { Dict, PyError, PyObject, PySet, repr, sequenceItems, str, type Value } from '@brine/values';
import { contextOf, text } from '../filters/arguments.ts';
import { regexWith } from '../filters/text.ts';

export function saltTests(): Callable[] {
  return [
    define('list', ['value'], (value) => Array.isArray(value)),
    define(
      'match',
      ['txt', 'rgx', ['ignorecase', false], ['multiline', false]],
      (subject, ...regex) => regexWith(...regex).match(text(subject)) !== undefined,
    ),
  ];
}

export function saltGlobals(): Callable[] {
  return [
    define('raise', ['msg'], (message) => {
      throw new PyError('TemplateError', str(message));
    }),
    new Callable('odict', (args, kwargs) => Object.assign(buildDict(args, kwargs), { ordered: true })),
    defineWithContext('show_full_context', [], (call) => simplified(call.variables())),
    defineWithContext('ifelse', ['*args', '**kwargs'], (call, args, kwargs) => {
      if (args.length % 2 === 0) {
        throw new PyError('SaltException', 'The ifelse function must have an odd number of arguments!');
      }
      return contextOf(call).call('match.ifelse', args, kwargs);
    }),
  ];
}

/** Only what JSON and YAML can hold: any other object is replaced by its description. */
function simplified(value: Value): Value {
  if (value instanceof Dict) return new Dict(Array.from(value, ([key, item]) => [key, simplified(item)]));
  const opaque = value instanceof PyObject || value instanceof PySet || value instanceof Uint8Array;
  return textOf(value) ?? sequenceItems(value)?.map(simplified) ?? (opaque ? repr(value) : value);
}
