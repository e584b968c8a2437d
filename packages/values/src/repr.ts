import { Dict, Float, PyObject, PySet, Tuple, type Value } from './model.ts';
import { WalkBudget } from './walk-budget.ts';

/** Python's `str(value)`. */
export function str(value: Value): string {
  if (typeof value === 'string') return value;
  return value instanceof PyObject ? value.str() : repr(value);
}

/** Python's `repr(value)`. */
export function repr(value: Value): string {
  return reprWithin(value, [], new WalkBudget());
}

function reprWithin(value: Value, ancestors: Value[], budget: WalkBudget): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'string') return quote(value, TEXT_ESCAPES);
  if (typeof value !== 'object') return String(value);
  if (value instanceof Float) return reprFloat(value.value);
  if (value instanceof Uint8Array) return `b${quote(Buffer.from(value).toString('latin1'), BYTE_ESCAPES)}`;
  if (value instanceof PyObject) return value.repr();
  if (ancestors.includes(value)) return value instanceof Dict ? '{...}' : '[...]';
  budget.spend();
  ancestors.push(value);
  const text = reprContainer(value, (member) => reprWithin(member, ancestors, budget));
  ancestors.pop();
  return text;
}

function reprContainer(value: Value[] | Tuple | Dict | PySet, show: (member: Value) => string): string {
  if (value instanceof Dict) return `{${[...value].map(([key, item]) => `${show(key)}: ${show(item)}`).join(', ')}}`;
  if (value instanceof PySet) return value.size === 0 ? 'set()' : `{${[...value].map(show).join(', ')}}`;
  if (value instanceof Tuple) return `(${value.items.map(show).join(', ')}${value.items.length === 1 ? ',' : ''})`;
  return `[${value.map(show).join(', ')}]`;
}

/** Python's shortest round-trip form: `1.0`, `1e+16`, `1e-05`, `inf`. */
export function reprFloat(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e16 || size < 1e-4) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

const TEXT_ESCAPES = /[\\'"]|(?! )[\p{C}\p{Z}]/gu;
const BYTE_ESCAPES = /[\\'"]|[^ -~]/g;
const SHORT_ESCAPES = new Map([
  ['\\', '\\\\'],
  ['\n', '\\n'],
  ['\r', '\\r'],
  ['\t', '\\t'],
]);

function quote(text: string, escapes: RegExp): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(escapes, (char) => {
    if (char === "'" || char === '"') return char === mark ? `\\${char}` : char;
    return SHORT_ESCAPES.get(char) ?? escapeCodePoint(char.codePointAt(0) as number);
  });
  return mark + body + mark;
}

/** Python's `\xNN`, `\uNNNN` or `\UNNNNNNNN`. */
export function escapeCodePoint(code: number): string {
  const hex = code.toString(16);
  if (code < 0x100) return `\\x${hex.padStart(2, '0')}`;
  return code < 0x10000 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}
