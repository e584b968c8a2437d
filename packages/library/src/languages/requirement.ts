import { basename } from 'node:path';
import { StateFailure } from '@brine/plugin';

// Python's requirements and versions, after PEP 508 and PEP 440.

export interface Requirement {
  /** As it was written. */
  readonly text: string;
  /** Normalized. Undefined for a path or URL that does not show what it holds. */
  readonly name: string | undefined;
  readonly specifiers: readonly (readonly [operator: string, version: string])[];
}

export const normalizeName = (name: string): string => name.replace(/[-_.]+/g, '-').toLowerCase();

const NAMED = /^([a-z\d][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@.*|\(?([^;()]*)\)?\s*(?:;.*)?)$/i;
const SPECIFIER = /^(===|[=!~<>]=|[<>])\s*([\w.*+!-]+)$/;

export function parseRequirement(text: string): Requirement {
  const [, wheel, wheelVersion = ''] = /^([^-]+)-([^-]+)-.*\.whl$/.exec(basename(text)) ?? [];
  const [, name, clauses = ''] = NAMED.exec(text.trim()) ?? [];
  if (wheel && !/\s@/.test(text)) return { text, name: normalizeName(wheel), specifiers: [['==', wheelVersion]] };
  if (/^(\.|[^\s@;]*\/)|^[^\s@]*\.(zip|tar(\.\w+)?|tgz)$|^\w+\+\w+[:@]/.test(text)) {
    const egg = /[#&]egg=([\w.-]+)/.exec(text)?.[1];
    return { text, name: egg && normalizeName(egg), specifiers: [] };
  }
  const matches = clauses.trim() === '' ? [] : clauses.split(',').map((clause) => SPECIFIER.exec(clause.trim()));
  if (name === undefined || matches.includes(null)) {
    const hint = /(?<![=!~<>])=(?!=)/.test(text) ? ". '=' is not supported, use '==' instead." : '';
    throw new StateFailure(`Invalid version specification in package ${text}${hint}`);
  }
  return { text, name: normalizeName(name), specifiers: matches.map((match) => [match?.[1] ?? '', match?.[2] ?? '']) };
}

interface Version {
  /** The epoch, then the release's numbers. */
  readonly release: readonly number[];
  /** Orders the versions of one release: development, pre-releases, final, post-releases. */
  readonly stage: readonly number[];
  readonly isEarly: boolean;
  readonly isPost: boolean;
  readonly local: string | undefined;
}

const VERSION =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|rc|c|preview|pre)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+(.+))?$/;
const [FINAL, LAST] = [3, Number.MAX_SAFE_INTEGER];

function parseVersion(text: string): Version | undefined {
  const [, epoch = 0, release, phase, number = 0, dashed, post = dashed, dev, local] =
    VERSION.exec(text.toLowerCase()) ?? [];
  if (release === undefined) return undefined;
  const isBareDev = dev !== undefined && post === undefined;
  const rank = phase ? (/^a/.test(phase) ? 0 : /^b/.test(phase) ? 1 : 2) : isBareDev ? -1 : FINAL;
  return {
    release: [epoch, ...release.split('.')].map(Number),
    stage: [rank, number, post ?? -1, dev ?? LAST].map(Number),
    isEarly: phase !== undefined || dev !== undefined,
    isPost: post !== undefined,
    local,
  };
}

function compareNumbers(a: readonly number[], b: readonly number[], length = Math.max(a.length, b.length)): number {
  return Array.from({ length }, (_, index) => (a[index] ?? 0) - (b[index] ?? 0)).find(Boolean) ?? 0;
}

function meets(text: string, operator: string, wantedText: string): boolean {
  if (operator === '!=') return !meets(text, '==', wantedText);
  const [have, wanted] = [parseVersion(text), parseVersion(wantedText.replace(/\.\*$/, ''))];
  if (!have || !wanted || operator === '===') return text.toLowerCase() === wantedText.toLowerCase();
  const sharesPrefix = (length: number): boolean => compareNumbers(have.release, wanted.release, length) === 0;
  if (wantedText.endsWith('.*')) return sharesPrefix(wanted.release.length);
  const byRelease = compareNumbers(have.release, wanted.release);
  const order = byRelease || compareNumbers(have.stage, wanted.stage);
  if (operator === '==') return order === 0 && (wanted.local ?? have.local) === have.local;
  if (operator === '~=') return order >= 0 && sharesPrefix(wanted.release.length - 1);
  if (operator === '<') return order < 0 && !(byRelease === 0 && have.isEarly && !wanted.isEarly);
  const isItsPost =
    byRelease === 0 && have.isPost && !wanted.isPost && compareNumbers(have.stage, wanted.stage, 2) === 0;
  if (operator === '>') return order > 0 && !isItsPost;
  return operator === '<=' ? order <= 0 : order >= 0;
}

export function accepts({ specifiers }: Requirement, version: string | undefined): boolean {
  return version !== undefined && specifiers.every(([operator, wanted]) => meets(version, operator, wanted));
}
