import { type Dict, PyError, repr, str, truthy, typeName, type Value } from '@brine/values';
import { dumpYaml } from './emitter.ts';
import type { YamlOptions } from './options.ts';
import { plainOf, scalarOf } from './represent.ts';
import { escapeText } from './scalar-text.ts';

/** Jinja's `yaml` filter. */
export function dumpYamlForFilter(value: Value, flowStyle: boolean | null = true): string {
  return dumpYaml(value, { defaultFlowStyle: flowStyle }).trim();
}

/** `--out=yaml`. A negative `--out-indent` asks for brackets. */
export function dumpYamlForOutputter(value: Value, outputIndent?: number): string {
  return dumpYaml(value, { defaultFlowStyle: (outputIndent ?? 0) < 0, indent: outputIndent });
}

/** The grains file, as `grains.setval` writes it. */
export function dumpYamlForGrainsFile(grains: Dict): string {
  return dumpYaml(grains, { defaultFlowStyle: false });
}

/** The `yaml` serializer, behind `slsutil.serialize` and `file.serialize`: ASCII, with no final line break. */
export function dumpYamlForSerializer(value: Value, options: YamlOptions = {}): string {
  return dumpYaml(value, { ...options, sortOrderedDicts: true, allowUnicode: options.allowUnicode ?? false }).replace(
    /\n(?:\.\.\.\n)?$/,
    '',
  );
}

function invalid(name: Value, value: Value): never {
  throw new PyError('TypeError', `the YAML option ${repr(name)} cannot be ${repr(value)}`);
}

function readOption(name: Value, value: Value): YamlOptions {
  switch (name) {
    case 'default_flow_style':
      return { defaultFlowStyle: value === null ? null : truthy(value) };
    case 'default_style':
      if (!truthy(value)) return {};
      return value === "'" || value === '"' || value === '|' || value === '>'
        ? { defaultStyle: value }
        : invalid(name, value);
    case 'line_break':
      if (value === null) return {};
      return value === '\n' || value === '\r' || value === '\r\n' ? { lineBreak: value } : invalid(name, value);
    case 'indent':
    case 'width':
      return value === null || typeof value === 'number' ? { [name]: value } : invalid(name, value);
    case 'sort_keys':
      return { sortKeys: truthy(value) };
    case 'allow_unicode':
      return { allowUnicode: truthy(value) };
    case 'explicit_start':
      return { explicitStart: truthy(value) };
    case 'explicit_end':
      return { explicitEnd: truthy(value) };
    case 'canonical':
      return { canonical: truthy(value) };
    default:
      throw new PyError('TypeError', `the YAML option ${repr(name)} is not supported`);
  }
}

/** Reads options that a user gave under PyYAML's names, such as `default_flow_style`. */
export function yamlOptionsFrom(keywords: Dict): YamlOptions {
  return Object.assign({}, ...[...keywords].map(([name, value]) => readOption(name, value)));
}

/** Jinja's `yaml_dquote` filter. */
export function yamlDoubleQuote(value: Value): string {
  return `"${escapeText(str(value), false)}"`;
}

/** Jinja's `yaml_squote` filter. A line break is doubled, since reading folds a single one into a space. */
export function yamlSingleQuote(value: Value): string {
  return `'${str(value)
    .replaceAll("'", "''")
    .replace(/(?<![\n\x85\u2028\u2029])\n/g, '\n\n')}'`;
}

/** Jinja's `yaml_encode` filter: one scalar, safe to place in YAML. */
export function yamlEncode(value: Value): string {
  const scalar = scalarOf(plainOf(value));
  if (scalar) return scalar.type === 'str' ? yamlDoubleQuote(scalar.text) : scalar.text;
  throw new PyError(
    'TypeError',
    `yaml_encode() only works with YAML scalar data; failed for <class '${typeName(value)}'>`,
  );
}
