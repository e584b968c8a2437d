import { resolve } from 'node:path';
import { isLogLevel, LOG_LEVELS } from '@brine/host';
import { Dict, Float, isInt, str, toValue, type Value } from '@brine/values';
import type { OptionKind } from './options.ts';

interface Kind {
  readonly expected: string;
  /** The value in the one form that the rest of Brine reads; undefined if it does not fit. */
  normalize(value: Value): Value | undefined;
}

export const KINDS: Readonly<Record<OptionKind, Kind>> = {
  flag: { expected: 'True or False', normalize: (value) => (typeof value === 'boolean' ? value : undefined) },
  integer: { expected: 'a whole number', normalize: toInteger },
  number: { expected: 'a number, zero or more', normalize: toAmount },
  port: { expected: 'a port from 1 to 65535', normalize: toPort },
  text: { expected: 'text', normalize: toText },
  texts: { expected: 'text or a list of text', normalize: toTexts },
  level: { expected: `one of ${Object.keys(LOG_LEVELS).join(', ')}`, normalize: toLevel },
  roots: { expected: 'a mapping from environments to lists of folders', normalize: toRoots },
  dict: { expected: 'a mapping', normalize: toDict },
  any: { expected: 'any value', normalize: (value) => value },
};

function toNumber(value: Value): number {
  if (value instanceof Float) return value.value;
  return typeof value === 'number' || (typeof value === 'string' && value.trim() !== '') ? Number(value) : Number.NaN;
}

function toInteger(value: Value): number | undefined {
  const number = toNumber(value);
  return Number.isSafeInteger(number) ? number : undefined;
}

function toAmount(value: Value): Value | undefined {
  const number = toNumber(value);
  return Number.isFinite(number) && number >= 0 ? toValue(number) : undefined;
}

function toPort(value: Value): number | undefined {
  const port = toInteger(value);
  return port !== undefined && port >= 1 && port <= 65535 ? port : undefined;
}

function toText(value: Value): string | undefined {
  if (typeof value === 'string') return value.includes('\0') ? undefined : value;
  return isInt(value) || value instanceof Float ? str(value) : undefined;
}

function toTexts(value: Value): string[] | undefined {
  if (value === '' || value === false) return [];
  const texts = (Array.isArray(value) ? value : [value]).map(toText);
  return texts.every((text) => text !== undefined) ? texts : undefined;
}

export function toLevel(value: Value): string | undefined {
  const name = typeof value === 'string' ? value.toLowerCase().replace(/^warn$/, 'warning') : undefined;
  return isLogLevel(name) ? name : undefined;
}

/** Salt also takes a list of one-key mappings for `nodegroups`. */
function toDict(value: Value): Dict | undefined {
  if (value instanceof Dict) return value;
  if (!Array.isArray(value) || !value.every((item) => item instanceof Dict)) return undefined;
  return new Dict(value.flatMap((item) => [...item]));
}

function toRoots(value: Value): Dict | undefined {
  if (!(value instanceof Dict)) return undefined;
  const roots = new Dict();
  for (const [environment, listed] of value) {
    const folders = listed === null ? [] : toTexts(listed);
    if (!folders) return undefined;
    // Absolute, since a worker may change directory.
    roots.set(
      str(environment),
      folders.map((folder) => resolve(folder)),
    );
  }
  return roots;
}
