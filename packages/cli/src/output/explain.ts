import { describeExplanation } from '@brine/client';
import { Dict, str, type Value, visible } from '@brine/values';
import { formatNested } from './nested.ts';
import { ShapeError } from './shape.ts';
import type { Style } from './style.ts';

/** What `pillar.explain` or `state.explain` returned: from a runner, or by minion. */
export function formatExplanations(data: Value, style: Style): string {
  const paint = (line: string): string => (line.startsWith(' ') ? visible(line) : style.wrap('GREEN', visible(line)));
  const own = describeExplanation(data);
  if (own) return own.map(paint).join('\n');
  if (!(data instanceof Dict)) throw new ShapeError();
  const ofMinion = ([id, result]: [Value, Value]): string[] => {
    const lines = describeExplanation(result);
    if (!lines) return [formatNested(new Dict([[id, result]]), style, undefined, true)];
    return [`${style.paint('CYAN', str(id))}:`, ...lines.map((line) => `    ${paint(line)}`)];
  };
  return [...data].flatMap(ofMinion).join('\n');
}
