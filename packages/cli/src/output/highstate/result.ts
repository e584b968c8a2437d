import { type Dict, numberAt, str, textAt, type Value } from '@brine/values';
import { ShapeError } from '../shape.ts';

/** One state's result, with its tag taken apart. */
export interface StateResult {
  readonly module: string;
  readonly id: string;
  readonly name: string;
  readonly function: string;
  readonly result: Value;
  readonly changes: Value;
  /** Everything that the minion reported. */
  readonly fields: Dict;
  /** How many states this stands for: more than one after `state_compress_ids`. */
  readonly count: number;
}

export function readResult(tag: Value, fields: Dict): StateResult {
  const [module, id, name, ...rest] = str(tag).split('_|-');
  const [result, changes] = [fields.get('result'), fields.get('changes')];
  const isResult = result === null || typeof result !== 'object';
  if (rest.length === 0 || result === undefined || changes === undefined || !isResult) throw new ShapeError();
  return {
    module: module as string,
    id: id as string,
    name: name as string,
    function: rest.at(-1) as string,
    result,
    changes,
    fields,
    count: 1,
  };
}

export function runNumber(state: StateResult): number {
  return numberAt(state.fields, '__run_num__') ?? 0;
}

/** In milliseconds. Old minions send text such as `12.5 ms`. */
export function duration({ fields }: StateResult): number {
  return numberAt(fields, 'duration') ?? (Number.parseFloat(textAt(fields, 'duration') ?? '') || 0);
}
