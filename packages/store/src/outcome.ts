import { Dict, dictAt, truthy, type Value } from '@brine/values';

/** Whether a stored result tells of a failure. A job of several functions has a code for each; a runner has a report. */
export function isFailedReturn(result: Dict): boolean {
  const report = result.has('retcode') || result.has('success') ? result : (dictAt(result, 'return') ?? result);
  const each = (key: string): Value[] => {
    const value = report.get(key) ?? [];
    return value instanceof Dict ? value.values() : [value].flat();
  };
  return each('retcode').some(truthy) || each('success').includes(false);
}
