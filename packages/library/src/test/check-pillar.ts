import { defineState, InvocationError, param } from '@brine/plugin';
import { Dict, isInt, traverse, type Value } from '@brine/values';
import { reportTrigger } from './states.ts';

interface Expectation {
  readonly argument: 'present' | 'boolean' | 'integer' | 'string' | 'listing' | 'dictionary';
  /** The type as Salt's comments print it. */
  readonly label: string;
  holds(value: Value): boolean;
}

const EXPECTATIONS: readonly Expectation[] = [
  { argument: 'present', label: 'None', holds: () => true },
  { argument: 'boolean', label: "<class 'bool'>", holds: (value) => typeof value === 'boolean' },
  { argument: 'integer', label: "<class 'int'>", holds: (value) => isInt(value) || typeof value === 'boolean' },
  { argument: 'string', label: "(<class 'str'>,)", holds: (value) => typeof value === 'string' },
  { argument: 'listing', label: "<class 'list'>", holds: Array.isArray },
  { argument: 'dictionary', label: "<class 'dict'>", holds: (value) => value instanceof Dict },
];

export const checkPillar = defineState({
  name: 'test.check_pillar',
  doc: 'Fails unless the given pillar keys are set and have the given types.',
  params: {
    name: param.value(),
    present: param.texts(null),
    boolean: param.texts(null),
    integer: param.texts(null),
    string: param.texts(null),
    listing: param.texts(null),
    dictionary: param.texts(null),
    verbose: param.flag(false),
  },
  plan(context, args) {
    const checks = EXPECTATIONS.flatMap((expected) =>
      (args[expected.argument] ?? []).map((key) => ({ key, expected })),
    );
    if (checks.length === 0) throw new InvocationError('Missing required argument text.');
    const faults = new Map<string, string>();
    const passes = new Map<string, string>();
    for (const { key, expected } of checks) {
      const value = traverse(context.pillar, key) ?? null;
      if (value === null) faults.set(key, `Pillar key "${key}" is missing.\n`);
      else if (!expected.holds(value)) faults.set(key, `Pillar key "${key}" is not ${expected.label}.\n`);
      else if (args.verbose) passes.set(key, `- ${key} (${expected.label})\n`);
    }
    const heading = passes.size > 0 ? ['Those keys passed the check:\n'] : [];
    return { result: faults.size === 0, comment: [...faults.values(), ...heading, ...passes.values()].join('') };
  },
  onWatch: reportTrigger,
});
