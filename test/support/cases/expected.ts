import { type Encoded, type EncodedFields, isFields } from './encoding.ts';
import { type Case, digestOf, type Group } from './group.ts';
import type { RecordedCase } from './recording.ts';

const WILDCARD = '<*>';
const PARTS = ['why', 'return', 'raised', 'retcode', 'output', 'disk', 'state', 'states'];

/** What Brine must give at each step: the recording, with the case's deliberate differences. */
export function expectedRecords(group: Group, testCase: Case, recorded: RecordedCase | undefined): EncodedFields[] {
  if (recorded?.inputs !== digestOf(group, testCase)) {
    const problem = recorded ? 'has changed since it was recorded' : 'has no recording';
    throw new Error(`This case ${problem}. Run: npm run record -- ${group.path}`);
  }
  return recorded.steps.map((record, index) => {
    const differs = testCase.steps[index]?.differs;
    if (!differs) return record;
    const expected = applyDifferences(structuredClone(record), differs);
    if (JSON.stringify(expected) === JSON.stringify(record))
      throw new Error(`Step ${index + 1} does not differ from Salt`);
    return expected;
  });
}

function applyDifferences(record: EncodedFields, differs: EncodedFields): EncodedFields {
  const unknown = Object.keys(differs).find((key) => !PARTS.includes(key));
  if (unknown) throw new Error(`'differs' takes ${PARTS.join(', ')}; not '${unknown}'`);
  const { step, output, disk, ...salts } = record;
  let result = salts;
  if ('raised' in differs) result = { raised: differs.raised };
  else if ('return' in differs) result = { return: differs.return, retcode: salts.retcode ?? 0 };
  if ('retcode' in differs) result.retcode = differs.retcode;
  if (differs.state) patchState(result.return, '', differs.state);
  for (const [id, patch] of Object.entries(differs.states ?? {})) patchState(result.return, `_|-${id}_|-`, patch);
  const entries = Object.entries({ ...(disk as object), ...(differs.disk as object) }).filter(
    ([, line]) => line !== null,
  );
  const whole = { step, ...result, output: differs.output ?? output, disk: disk && Object.fromEntries(entries) };
  return JSON.parse(JSON.stringify(whole));
}

function patchState(returned: Encoded | undefined, tagPart: string, patch: Encoded): void {
  const states = isFields(returned) ? returned : {};
  const [tag, ...others] = Object.keys(states).filter((key) => key.slice(key.indexOf('_|-')).startsWith(tagPart));
  if (tag === undefined || others.length > 0) throw new Error(`'differs' must name exactly one state of the return`);
  const entries = Object.entries({ ...(states[tag] as object), ...(patch as object) });
  states[tag] = Object.fromEntries(entries.filter(([, value]) => value !== '<absent>').sort(byKey)) as EncodedFields;
}

export function byKey([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1;
}

/** Both sides as text, which compares key order too and makes a readable diff. */
export function asComparableText(actual: EncodedFields[], expected: EncodedFields[]): [string, string] {
  const show = (records: Encoded): string =>
    JSON.stringify(
      records,
      (key, value) => (key === 'disk' ? Object.fromEntries(Object.entries(value).sort(byKey)) : value),
      1,
    );
  return [show(actual), show(fillWildcards(expected, actual))];
}

function fillWildcards(expected: Encoded, actual: Encoded | undefined): Encoded {
  if (typeof expected === 'string' && typeof actual === 'string' && expected.includes(WILDCARD)) {
    const pieces = expected.split(WILDCARD).map((piece) => piece.replace(/[^\w\s]/g, '\\$&'));
    return new RegExp(`^${pieces.join('.*')}$`, 's').test(actual) ? actual : expected;
  }
  if (Array.isArray(expected) && Array.isArray(actual))
    return expected.map((item, at) => fillWildcards(item, actual[at]));
  if (!isFields(expected) || !isFields(actual)) return expected;
  return Object.fromEntries(Object.entries(expected).map(([key, item]) => [key, fillWildcards(item, actual[key])]));
}
