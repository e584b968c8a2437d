import { Dict, didYouMean, listAt, sequenceItems, str, textAt, truthy } from '@brine/values';
import { printError } from '../../command/streams.ts';
import type { StateResult } from './result.ts';

const MODES = ['full', 'terse', 'mixed', 'changes', 'filter'];

export type Layout = 'full' | 'terse' | 'hidden';

/** How much of a state to show, by `state_output`, `state_verbose` and `state_output_diff`. */
export function chooseLayout({ result }: StateResult, changed: boolean, opts: Dict): Layout {
  const clean = truthy(result) && !changed;
  if (clean && (truthy(opts.get('state_output_diff')) || !truthy(opts.get('state_verbose')))) return 'hidden';
  const mode = outputMode(opts).replace(/_id$/, '');
  if (mode === 'filter') {
    if (listedResults('terse', opts).includes(str(result))) return 'terse';
    return listedResults('exclude', opts).includes(str(result)) ? 'hidden' : 'full';
  }
  const terse = mode === 'terse' || (mode === 'mixed' && result !== false) || (mode === 'changes' && clean);
  return terse ? 'terse' : 'full';
}

export function namesById(opts: Dict): boolean {
  return outputMode(opts).endsWith('_id');
}

export function warnOfUnknownMode(opts: Dict): void {
  const mode = outputMode(opts).replace(/_id$/, '');
  if (MODES.includes(mode)) return;
  printError(`WARNING: '${mode}' is not a mode of state_output, so 'full' applies.${didYouMean(mode, MODES)}`);
}

function outputMode(opts: Dict): string {
  return textAt(opts, 'state_output')?.toLowerCase() ?? 'full';
}

/** The job's own `terse=` or `exclude=` argument wins over `state_output_terse` or `state_output_exclude`. */
function listedResults(name: 'terse' | 'exclude', opts: Dict): string[] {
  const kwargs = listAt(opts, 'arg')?.findLast((arg): arg is Dict => arg instanceof Dict && arg.has('__kwarg__'));
  const listed = kwargs?.has(name) ? kwargs.get(name) : opts.get(`state_output_${name}`);
  return listed === undefined ? [] : (sequenceItems(listed)?.map(str) ?? str(listed).split(','));
}
