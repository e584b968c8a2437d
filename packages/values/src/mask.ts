import { truthy } from './compare.ts';
import { Dict, numeric, type Value } from './model.ts';

export const PLACEHOLDER = '**********';

/** A copy in which every text, number and flag is a row of stars. Keys stay, and so do empty and false values. */
export function maskSecrets(value: Value): Value {
  if (value instanceof Dict) return new Dict([...value].map(([key, item]) => [key, maskSecrets(item)]));
  if (Array.isArray(value)) return value.map(maskSecrets);
  if (!truthy(value)) return value;
  if (value instanceof Uint8Array) return Buffer.from(PLACEHOLDER);
  return typeof value === 'string' || numeric(value) !== undefined ? PLACEHOLDER : value;
}
