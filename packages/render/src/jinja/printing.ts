import { textOf } from '@brine/jinja';
import { Dict, repr, str, Tuple, type Value } from '@brine/values';
import { dumpYaml } from '@brine/yaml';

/**
 * What `{{ }}` prints for a container. It is Python's form, except that a dict's strings that hold line breaks or
 * tabs are double-quoted, so that YAML reads them back unchanged.
 */
export function printable(value: Value): Value {
  if (value instanceof Dict) return printDict(value, printMember);
  return Array.isArray(value) || value instanceof Tuple ? represent(value) : value;
}

function printMember(value: Value): string {
  return str(printable(value));
}

function represent(value: Value): string {
  if (value instanceof Dict) return printDict(value, represent);
  if (Array.isArray(value)) return `[${value.map(represent).join(', ')}]`;
  if (!(value instanceof Tuple)) return repr(value);
  return `(${value.items.map(represent).join(', ')}${value.items.length === 1 ? ',' : ''})`;
}

function printDict(dict: Dict, print: (value: Value) => string): string {
  const entries = Array.from(dict, ([key, value]) => {
    const text = textOf(value);
    if (text === undefined) return `${repr(key)}: ${print(value)}`;
    return `${repr(key)}: ${/[\n\r\t]/.test(text) ? dumpYaml(text, { defaultStyle: '"', width: -1 }).trimEnd() : repr(value)}`;
  });
  return `{${entries.join(', ')}}`;
}
