import os from 'node:os';
import { Dict, dictAt, Float, listAt } from '@brine/values';
import type { DaemonBeacon } from '../beacon.ts';
import { strayKeys } from '../entry.ts';
import { figureOf, isFigure } from './figures.ts';

const PERIODS = ['1m', '5m', '15m'];
const FLAGS = ['emitatstartup', 'onchangeonly'];
const PAIRS = 'for load beacon: 1m, 5m and 15m items must be a list of two';

function fault(settings: Dict): string | undefined {
  const flag = FLAGS.find((key) => settings.has(key) && typeof settings.get(key) !== 'boolean');
  if (flag) return `Configuration for load beacon option ${flag} must be a boolean.`;
  if (!settings.has('averages')) return 'Averages configuration is required for load beacon.';
  const averages = dictAt(settings, 'averages') ?? new Dict();
  const ranges = PERIODS.filter((period) => averages.has(period)).map((period) => listAt(averages, period));
  if (ranges.length === 0) return 'Averages configuration for load beacon must contain 1m, 5m or 15m items.';
  for (const range of ranges) {
    if (!range) return `Averages configuration ${PAIRS} items.`;
    if (range.length !== 2) return `Configuration ${PAIRS} items.`;
    if (!range.every(isFigure)) return `Configuration ${PAIRS} numbers.`;
  }
  return undefined;
}

/** For each period: -1 below its range, 1 above, and otherwise 0. */
function sidesOf(figures: readonly number[], averages: Dict): number[] {
  return figures.map((figure, index) => {
    const [low = figure, high = figure] = listAt(averages, PERIODS[index] ?? '')?.map(figureOf) ?? [];
    return figure > high ? 1 : figure < low ? -1 : 0;
  });
}

export const load: DaemonBeacon = {
  fault,
  warnings: (settings) => [
    ...strayKeys(settings, 'averages', ...FLAGS),
    ...strayKeys(settings.get('averages'), ...PERIODS),
  ],
  open(settings) {
    let before = settings.get('emitatstartup') === true ? [0, 0, 0] : undefined;
    return {
      async poll() {
        const figures = os.loadavg();
        const sides = sidesOf(figures, settings.get('averages') as Dict);
        const known = settings.get('onchangeonly') === true ? (before ?? sides) : [];
        before = sides;
        if (!sides.some((side, index) => side !== 0 && side !== known[index])) return [];
        return [new Dict(PERIODS.map((period, index) => [period, new Float(figures[index] ?? 0)]))];
      },
    };
  },
};
