import { implicitType } from '../implicit-type.ts';
import type { ScalarStyle } from './options.ts';
import type { Scalar } from './represent.ts';

export const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;

/** What only double quotes can hold. libyaml counts tabs and everything beyond U+FFFF, emoji included. */
const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const NOT_PRINTABLE_ASCII = /[^\n -~]/;
const NEVER_PLAIN = /^(?:[ #,[\]{}&*!|>'"%@`]|---|\.\.\.|[-?](?: |$))|:(?: |$)| #| $|[\n\u2028\u2029]/;
const NOT_PLAIN_IN_FLOW = /[,?:[\]{}]/;
const SPACE_BEFORE_BREAK = / [\n\u2028\u2029]/;
const SPACE_AFTER_BREAK = /[\n\u2028\u2029] /;

export interface ScalarPlace {
  readonly inFlow: boolean;
  /** A key on the same line as its `:`. */
  readonly isKey: boolean;
}

/** The style nearest to the one wanted that keeps the text intact; undefined for plain. */
export function chooseStyle(
  { text, type }: Scalar,
  wanted: ScalarStyle | undefined,
  { inFlow, isKey }: ScalarPlace,
  allowUnicode: boolean,
): ScalarStyle | undefined {
  const needsEscapes = (allowUnicode ? UNPRINTABLE : NOT_PRINTABLE_ASCII).test(text) || SPACE_BEFORE_BREAK.test(text);
  if (needsEscapes || wanted === '"') return '"';
  if (wanted === '|' || wanted === '>') return inFlow || isKey || text === '' || text.endsWith(' ') ? '"' : wanted;
  const plain =
    !wanted && !NEVER_PLAIN.test(text) && !(inFlow && NOT_PLAIN_IN_FLOW.test(text)) && implicitType(text) === type;
  if (plain) return undefined;
  return SPACE_AFTER_BREAK.test(text) ? '"' : "'";
}
