// What a user may write for a version: `1.0`, `1.*`, `>=1.0`, or several conditions with commas.
import { CommandError } from '@brine/plugin';
import { fnmatch } from '@brine/values';
import type { PackageProvider } from './provider.ts';

const OPERATORS: Readonly<Record<string, (order: number) => boolean>> = {
  '=': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};
const SYNONYMS: Readonly<Record<string, string>> = { '': '=', '==': '=', '<>': '!=', '<<': '<', '>>': '>' };

export interface VersionRules {
  /** By default the epoch counts only where the wanted version has one, or with `<` and `>`. */
  readonly ignore_epoch?: boolean | null;
  /** A newer version satisfies an exact one. */
  readonly allow_updates?: boolean;
}

export function withoutEpoch(version: string): string {
  return version.slice(version.indexOf(':') + 1);
}

function conditionsOf(wanted: string): { operator: string; version: string }[] {
  return wanted.split(',').map((condition) => {
    const [, written = '', version] = /^([<>=!]*)\s*([^<>=]+)$/.exec(condition.trim()) ?? [];
    const operator = SYNONYMS[written] ?? written;
    if (version === undefined || !OPERATORS[operator]) throw new CommandError(`Invalid version '${wanted}'`);
    return { operator, version };
  });
}

export function satisfies(provider: PackageProvider, actual: string, wanted: string, rules: VersionRules): boolean {
  const conditions = conditionsOf(wanted);
  return conditions.every(({ operator: written, version }) => {
    if (written === '=' && fnmatch(actual, version)) return true;
    const operator = written === '=' && rules.allow_updates && conditions.length === 1 ? '>=' : written;
    const ignoresEpoch = rules.ignore_epoch ?? !(/[<>]/.test(operator) || version.includes(':'));
    const [a, b] = ignoresEpoch ? [withoutEpoch(actual), withoutEpoch(version)] : [actual, version];
    if (operator === '=' && b.includes('*')) return fnmatch(a, b);
    return OPERATORS[operator]?.(provider.compareVersions(a, b));
  });
}

/** The one version that `wanted` stands for, unless it takes a list of versions to tell. */
export function exactVersion(wanted: string): string | undefined {
  return /^=*\s*([^<>=!*,]+)$/.exec(wanted.trim())?.[1];
}

/** A package and its wanted version, as comments show them. */
export function labelOf(name: string, wanted: string | null | undefined): string {
  if (!wanted) return name;
  return /^[<>=]/.test(wanted) ? name + wanted : `${name}=${wanted}`;
}
