import { type Dict, didYouMean, PyError, str, type Value } from '@brine/values';

/** One format of `slsutil.serialize` and `file.serialize`. `options` are the user's, under Salt's names. */
export interface Serializer {
  serialize(value: Value, options: Dict): string;
  /** Absent for a format that can only be written. `file` names the text in errors. */
  deserialize?(text: string, options: Dict, file?: string): Value;
}

export function checkOptions(format: string, options: Dict, known: readonly string[]): void {
  const stray = options
    .keys()
    .map(str)
    .find((name) => !known.includes(name));
  if (stray === undefined) return;
  throw new PyError('TypeError', `The ${format} option '${stray}' is not supported.${didYouMean(stray, known)}`);
}

export function serializationError(message: string): PyError {
  return new PyError('SerializationError', message);
}
