export { braceFormat, type FieldAccess } from './format-brace.ts';
export { roundFloat, toDouble, truncateFloat } from './format-number.ts';
export { percentFormat } from './format-percent.ts';
export { formatValue } from './format-spec.ts';
export { codePointLength, codePoints, sliceCodePoints } from './format-text.ts';
