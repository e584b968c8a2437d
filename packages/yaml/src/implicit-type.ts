export type ImplicitType = 'str' | 'null' | 'bool' | 'int' | 'float' | 'timestamp' | 'merge' | 'value';

const spellings = (type: ImplicitType, words: string): [string, ImplicitType][] =>
  words.split(' ').map((word) => [word, type]);

const WORDS = new Map<string, ImplicitType>([
  ...spellings('bool', 'yes Yes YES no No NO true True TRUE false False FALSE on On ON off Off OFF'),
  ...spellings('null', '~ null Null NULL'),
  ['', 'null'],
  ['<<', 'merge'],
  ['=', 'value'],
]);
const LONGEST_WORD = 5;

const INT = /^[-+]?(?:0|0b[01_]+|0[0-7_]+|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const DECIMAL = /^(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?$/;
const OTHER_FLOAT = /^(?:[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const DATE_TIME = /^\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?$/;

/** The type that YAML 1.1, as PyYAML reads it, gives to unquoted text. */
export function implicitType(text: string): ImplicitType {
  const first = text.charCodeAt(0);
  const mayBeNumber = first >= 0x2b && first <= 0x39;
  if (!mayBeNumber) return (text.length <= LONGEST_WORD && WORDS.get(text)) || 'str';
  if (INT.test(text)) return 'int';
  if (DECIMAL.test(text) || OTHER_FLOAT.test(text)) return 'float';
  return DATE.test(text) || DATE_TIME.test(text) ? 'timestamp' : 'str';
}
