import { type Encoded, isFields } from '../../test/support/cases/encoding.ts';
import type { Case } from './cases.ts';

/** What one implementation made of one case. */
export interface Observation {
  /** Why the SLS did not compile. */
  readonly error?: string;
  /** Text to compare, by subject: the low state, a rendered file, a state's result. */
  readonly parts: Record<string, string>;
  /** What went wrong after compiling, by subject. Such a part holds only the fact of the failure. */
  readonly faults: Record<string, string>;
}

export interface Request {
  readonly mode: 'compile' | 'apply';
  readonly cases: readonly Case[];
  /** The `salt-call` that states get when they run one. */
  readonly saltCall: string;
  /** Absent when Brine is to answer. */
  readonly saltSocket: string | undefined;
}

/** Both sides keep their config and cache here, each in its own root, so that no path needs a mask. */
export const MINION_FOLDER = '/srv/compare';

/** A value as indented lines that keep its types and its order, so that a line diff finds the place. */
export function outline(value: Encoded, indent = ''): string {
  const inner = `${indent}  `;
  if (typeof value === 'string' && value.includes('\n')) return ` |\n${value.replace(/^/gm, inner)}\n`;
  const entries = Array.isArray(value) ? value.map((item) => ['-', item] as const) : entriesOf(value);
  if (entries.length === 0) return ` ${JSON.stringify(value)}\n`;
  return `\n${entries.map(([key, item]) => `${indent}${key}${outline(item, inner)}`).join('')}`;
}

function entriesOf(value: Encoded): (readonly [string, Encoded])[] {
  return isFields(value) ? Object.entries(value).map(([key, item]) => [`${key}:`, item]) : [];
}
