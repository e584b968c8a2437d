import { type Encoded, type EncodedFields, isFields, mapText } from './encoding.ts';
import { byKey } from './expected.ts';

const MASKED = '<masked>';
/** They hold the paths of the machine that recorded them. */
const TRACEBACK_FRAMES = /(?<=Traceback \(most recent call last\):\n)(?: {2}.*\n)+/g;

/** Takes out of a record whatever changes from one run to the next. */
export function mask(record: EncodedFields, folder: string, masks: string[]): EncodedFields {
  const ofKind = (kind: string): string[] =>
    masks.filter((each) => each.startsWith(`${kind}:`)).map((each) => each.slice(kind.length + 1));
  const replacements = [
    ...ofKind('drop').map((pattern) => [new RegExp(pattern, 'g'), ''] as const),
    ...masks.filter((each) => !/^(key|drop|sort):/.test(each)).map((each) => [new RegExp(each, 'g'), MASKED] as const),
  ];
  const portable = mapText(record, (text) =>
    replacements.reduce(
      (masked, [pattern, replacement]) => masked.replace(pattern, replacement),
      text.replaceAll(`${folder}/scratch`, '$SCRATCH').replaceAll(folder, '$CASE').replace(TRACEBACK_FRAMES, ''),
    ),
  );
  return maskKeys(portable, ['pid', ...ofKind('key')], ofKind('sort')) as EncodedFields;
}

function maskKeys(value: Encoded, hiddenKeys: string[], sortedKeys: string[]): Encoded {
  if (Array.isArray(value)) return value.map((item) => maskKeys(item, hiddenKeys, sortedKeys));
  if (!isFields(value)) return value;
  const isState = '__run_num__' in value;
  const hidden = isState ? [...hiddenKeys, 'start_time', 'duration'] : hiddenKeys;
  const entries = Object.entries(value).map(([key, item]): [string, Encoded] => {
    if (hidden.includes(key) && item !== null) return [key, MASKED];
    const masked = maskKeys(item, hiddenKeys, sortedKeys);
    return [key, sortedKeys.includes(key) ? sorted(masked) : masked];
  });
  // Each of Salt's states builds its return in an order of its own, which means nothing.
  return Object.fromEntries(isState ? entries.sort(byKey) : entries);
}

function sorted(value: Encoded): Encoded {
  if (typeof value === 'string') return value.split('\n').sort().join('\n');
  if (Array.isArray(value)) return value.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
  return isFields(value) ? Object.fromEntries(Object.entries(value).sort(byKey)) : value;
}
