// Runs on Brine the cases that scripts/record/yaml_cases.py runs on Salt.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Dict, dict, dumpJson, PyError, parseJson, repr, SourceError, Tuple, type Value } from '@brine/values';
import * as yaml from '@brine/yaml';
import { ROOT, saltBin } from '../paths.ts';

type Options = {
  readonly flow_style?: boolean | null;
  readonly output_indent?: number;
  readonly no_parse?: string[];
  readonly indent?: number | string | null;
  readonly sort_keys?: boolean;
  readonly ensure_ascii?: boolean;
  readonly allow_nan?: boolean;
  readonly skipkeys?: boolean;
  readonly separators?: [string, string];
};

export interface YamlCase {
  readonly op: keyof typeof OPERATIONS;
  /** The text to read; or, spelt as YAML, the value to write. */
  readonly input: string;
  /** Under Python's names. */
  readonly options?: Options;
  /** Whether the value's dicts are OrderedDicts. */
  readonly ordered?: boolean;
  /** Salt's result, or null where it refuses. */
  readonly expected?: string | null;
}

interface Given {
  readonly input: string;
  readonly options: Options;
  value(): Value;
}

const OPERATIONS = {
  load: ({ input }) => repr(yaml.loadYaml(input)),
  deserialize: ({ value }) => repr(value()),
  dump: ({ value, options }) => yaml.dumpYaml(value(), yaml.yamlOptionsFrom(dict(options))),
  serialize: ({ value, options }) => yaml.dumpYamlForSerializer(value(), yaml.yamlOptionsFrom(dict(options))),
  outputter: ({ value, options }) => yaml.dumpYamlForOutputter(value(), options.output_indent),
  filter: ({ value, options }) => yaml.dumpYamlForFilter(value(), options.flow_style),
  encode: ({ value }) => yaml.yamlEncode(value()),
  dquote: ({ value }) => yaml.yamlDoubleQuote(value()),
  squote: ({ value }) => yaml.yamlSingleQuote(value()),
  argument: ({ input }) => repr(yaml.parseArgument(input)),
  arguments: ({ input, options }) => {
    const { args, kwargs } = yaml.parseArguments(parseJson(input) as Value[], { noParse: options.no_parse });
    return repr(new Tuple([args, kwargs]));
  },
  'json-load': ({ input }) => repr(parseJson(input)),
  'json-dump': ({ value, options }) =>
    dumpJson(value(), {
      indent: options.indent,
      separators: options.separators,
      sortKeys: options.sort_keys,
      ensureAscii: options.ensure_ascii,
      allowNan: options.allow_nan,
      skipKeys: options.skipkeys,
    }),
} satisfies Record<string, (given: Given) => string>;

function markOrdered(value: Value): Value {
  if (value instanceof Dict) value.ordered = true;
  for (const item of value instanceof Dict ? value.values() : Array.isArray(value) ? value : []) markOrdered(item);
  return value;
}

/** Brine's result, or null where it refuses with an error meant for users. */
export function askBrine({ op, input, options = {}, ordered }: YamlCase): string | null {
  const value = (): Value => (ordered ? markOrdered : (same: Value) => same)(yaml.loadYamlForSerializer(input));
  try {
    return OPERATIONS[op]({ input, options, value });
  } catch (error) {
    if (error instanceof SourceError || error instanceof PyError) return null;
    throw error;
  }
}

export function askSalt(cases: readonly YamlCase[]): (string | null)[] {
  const command = [join(ROOT, 'scripts/record/yaml_cases.py'), '--pipe'];
  const options = { input: JSON.stringify(cases), encoding: 'utf8', maxBuffer: 2 ** 29 } as const;
  return JSON.parse(execFileSync(join(saltBin('3008'), 'python'), command, options));
}

export function recordedCases(name: string): YamlCase[] {
  return JSON.parse(readFileSync(join(ROOT, 'fixtures/yaml', `${name}.json`), 'utf8')).cases;
}
