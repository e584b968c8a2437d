import {
  type Dict,
  dumpJson,
  type JsonOptions,
  numberAt,
  PyError,
  parseJson,
  prettyRepr,
  textsAt,
  truthy,
} from '@brine/values';
import { checkOptions, type Serializer } from './serializer.ts';

/** Reads the keywords of Python's `json.dumps`. As in Salt, `ensure_ascii` is off unless set. */
export function jsonOptionsFrom(options: Dict): JsonOptions {
  checkOptions('JSON', options, ['indent', 'sort_keys', 'ensure_ascii', 'separators', 'allow_nan', 'skipkeys']);
  const indent = options.get('indent') ?? null;
  if (typeof indent === 'object' && indent !== null)
    throw new PyError('TypeError', 'indent must be an integer or a string');
  const given = options.get('separators') ?? null;
  const separators = typeof given === 'string' ? [...given] : textsAt(options, 'separators');
  if (given !== null && separators.length !== 2) throw new PyError('ValueError', 'separators must be two strings');
  return {
    indent: typeof indent === 'boolean' || typeof indent === 'bigint' ? Number(indent) : indent,
    sortKeys: truthy(options.get('sort_keys')),
    ensureAscii: truthy(options.get('ensure_ascii')),
    separators: given === null ? undefined : (separators as [string, string]),
    allowNan: !options.has('allow_nan') || truthy(options.get('allow_nan')),
    skipKeys: truthy(options.get('skipkeys')),
  };
}

export const jsonSerializer: Serializer = {
  serialize: (value, options) => dumpJson(value, jsonOptionsFrom(options)),
  deserialize(text, options, file) {
    checkOptions('JSON', options, []);
    return parseJson(text, file);
  },
};

/** Python source for what JSON can hold. */
export const pythonSerializer: Serializer = {
  serialize(value, options) {
    checkOptions('Python', options, ['indent', 'width']);
    return prettyRepr(parseJson(dumpJson(value)), {
      indent: numberAt(options, 'indent'),
      width: numberAt(options, 'width'),
    });
  },
};
