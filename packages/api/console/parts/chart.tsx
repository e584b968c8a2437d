import { useState } from 'preact/hooks';
import { clock } from '../format.ts';
import { Card, Empty, type Tone } from './basics.tsx';

export interface Series {
  readonly name: string;
  readonly tone: Tone;
  /** One for each time. Null leaves a gap. */
  readonly values: readonly (number | null)[];
}

interface ChartProps {
  readonly title: string;
  /** Bars are stacked. */
  readonly kind: 'lines' | 'bars';
  readonly times: readonly number[];
  readonly series: readonly Series[];
  label(value: number): string;
}

const HEIGHT = 100;
/** A short history fills the chart from the right, and does not stretch. */
const LEAST_COLUMNS = 12;

/** The legend gives the values under the pointer, or where the arrow keys have led; otherwise the latest. */
export function Chart({ title, kind, times, series, label }: ChartProps) {
  const [pointed, setPointed] = useState<number>();
  if (times.length === 0) {
    return (
      <Card title={title}>
        <Empty>The first figures come within a minute of the master’s start.</Empty>
      </Card>
    );
  }
  const [last, columns] = [times.length - 1, Math.max(times.length, LEAST_COLUMNS)];
  const [start, at] = [columns - times.length, Math.min(pointed ?? last, last)];
  const stacked = (index: number, count: number): number =>
    series.slice(0, count).reduce((sum, { values }) => sum + (values[index] ?? 0), 0);
  const peaks =
    kind === 'bars' ? times.map((_, index) => stacked(index, series.length)) : series.flatMap(({ values }) => values);
  const top = roundUp(Math.max(2, ...peaks.map(Number)));
  const y = (value: number): number => HEIGHT - (value / top) * HEIGHT;
  const point = (index: number): void => setPointed(Math.max(0, Math.min(index, last)));
  const reading = ({ values }: Series): string => (typeof values[at] === 'number' ? label(values[at]) : '–');
  const [from = 0, to = 0] = [times[0], times[last]];
  const time = (value: number): string => clock(value, to - from < 900);

  const legend = (
    <ul class="legend">
      {pointed !== undefined && <li class="faint">{time(times[at] ?? 0)}</li>}
      {series.map((each) => (
        <li key={each.name}>
          <i class={each.tone} /> {each.name} <b>{reading(each)}</b>
        </li>
      ))}
    </ul>
  );
  return (
    <Card title={title} aside={legend}>
      <div class="chart">
        <div class="scale" aria-hidden="true">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{label(value)}</span>
          ))}
        </div>
        <div
          class="plot"
          role="slider"
          tabIndex={0}
          aria-label={title}
          aria-valuemin={0}
          aria-valuemax={last}
          aria-valuenow={at}
          aria-valuetext={`${time(times[at] ?? 0)}: ${series.map((each) => `${each.name} ${reading(each)}`).join(', ')}`}
          onKeyDown={({ key }) =>
            (key === 'ArrowLeft' || key === 'ArrowRight') && point(at + (key === 'ArrowLeft' ? -1 : 1))
          }
          onPointerMove={({ offsetX, currentTarget }) =>
            point(Math.floor((offsetX / currentTarget.clientWidth) * columns) - start)
          }
          onPointerLeave={() => setPointed(undefined)}
          onBlur={() => setPointed(undefined)}
        >
          <svg viewBox={`${-start} 0 ${columns} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
            <path class="grid" d={[0, HEIGHT / 2, HEIGHT].map((level) => `M${-start} ${level}h${columns}`).join('')} />
            {pointed !== undefined && <rect class="cursor" x={at} y={0} width={1} height={HEIGHT} />}
            {series.map(({ name, tone, values }, layer) => {
              const bar = (value: number | null, index: number): string =>
                value
                  ? `M${index + 0.15} ${y(stacked(index, layer))}h0.7v${-Math.max(1.5, HEIGHT - y(value))}h-0.7z`
                  : '';
              const step = (value: number | null, index: number): string =>
                value === null
                  ? ''
                  : `${typeof values[index - 1] === 'number' ? 'L' : 'M'}${index + 0.5} ${y(value)}h0`;
              return (
                <path key={name} class={`${kind} ${tone}`} d={values.map(kind === 'bars' ? bar : step).join('')} />
              );
            })}
          </svg>
        </div>
        <div class="span" aria-hidden="true">
          <span style={{ marginLeft: `${Math.min(start / columns, 0.6) * 100}%` }}>{last > 0 && time(from)}</span>
          <span>{time(to)}</span>
        </div>
      </div>
    </Card>
  );
}

/** To a figure whose half is round too. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 4, 6, 8].find((factor) => factor * power >= value) ?? 10) * power;
}
