import { param, paramKind } from '@brine/plugin';
import { sequenceItems, type Value } from '@brine/values';

/** Templates pass False and the empty string, as well as None, for "not set". */
const isUnset = (value: Value): boolean => value === false || value === '';

export const optionalText = paramKind<string | null, string>('text', (value) =>
  isUnset(value) ? null : param.text().convert(value),
);

export const optionalInteger = paramKind<number | null, number>('an integer', (value) =>
  isUnset(value) ? null : param.integer().convert(value),
);

export const nameOrId = paramKind<string | number | null, never>('a name or an id', (value) => {
  const text = optionalText(null).convert(value);
  return text !== null && /^\d+$/.test(text) ? Number(text) : text;
});

export const nameList = paramKind<string[], string[]>('a list of names, or names between commas', (value) => {
  if (sequenceItems(value)) return param.texts().convert(value);
  return optionalText(null).convert(value)?.split(',') ?? [];
});

/** The folder to treat as `/`. */
export const root = optionalText(null);
