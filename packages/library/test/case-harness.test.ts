import { describe, expect, it } from 'vitest';
import { asComparableText, expectedRecords } from '../../../test/support/cases/expected.ts';
import { digestOf, loadGroup } from '../../../test/support/cases/group.ts';

const group = loadGroup('fixtures/cases/file/links.yaml');
const record = { step: 'f', return: { a: 1, b: 'some text' }, retcode: 0 };

function expectedFor(step, recordedStep = { label: 'f' }) {
  const inputs = digestOf(group, { ...group.cases[0], steps: [recordedStep] });
  return expectedRecords(group, { ...group.cases[0], steps: [step] }, { inputs, steps: [record] });
}

function agrees(actual, step) {
  const [ours, salts] = asComparableText([actual], expectedFor(step));
  return ours === salts;
}

describe('the replay', () => {
  it('refuses a case that is new or has changed', () => {
    expect(() => expectedRecords(group, group.cases[0], undefined)).toThrow('has no recording');
    expect(() => expectedFor({ label: 'f', sh: 'true' })).toThrow('has changed since');
  });

  it('tells key orders and types apart', () => {
    expect(agrees(record, { label: 'f' })).toBe(true);
    expect(agrees({ ...record, return: { b: 'some text', a: 1 } }, { label: 'f' })).toBe(false);
    expect(agrees({ ...record, return: { a: { $float: '1.0' }, b: 'some text' } }, { label: 'f' })).toBe(false);
  });

  it('holds Brine to a stated difference', () => {
    const step = { label: 'f', differs: { why: 'reason', raised: 'Error: <*> (cause)' } };
    expect(agrees({ step: 'f', raised: 'Error: any\ntext (cause)' }, step)).toBe(true);
    expect(agrees({ step: 'f', raised: 'Error: other' }, step)).toBe(false);
    expect(agrees(record, step)).toBe(false);
  });

  it('refuses a difference that is none', () => {
    expect(() => expectedFor({ label: 'f', differs: { why: 'reason', retcode: 0 } })).toThrow('does not differ');
  });
});
