import type { RunGraph, StateResult } from '../../src/console/shapes.ts';
import { counted, duration } from '../format.ts';
import type { Tone } from './basics.tsx';

const [WIDTH, HEIGHT, GAP_X, GAP_Y, MARGIN] = [176, 46, 36, 14, 4];
const LABEL_LENGTH = 22;

interface GraphProps {
  readonly graph: RunGraph;
  readonly states: readonly StateResult[];
  readonly tones: Readonly<Record<StateResult['outcome'], Tone>>;
}

const clipped = (text: string): string => (text.length > LABEL_LENGTH ? `${text.slice(0, LABEL_LENGTH - 1)}…` : text);

/** A run's states from left to right, by their requisites. */
export function Graph({ graph: { nodes, edges, critical, isWhole }, states, tones }: GraphProps) {
  const corners = nodes.map(({ column, row }) => ({
    x: MARGIN + column * (WIDTH + GAP_X),
    y: MARGIN + row * (HEIGHT + GAP_Y),
  }));
  const extent = (axis: 'x' | 'y', size: number): number => Math.max(...corners.map((at) => at[axis])) + size + MARGIN;
  const curve = (from: number, to: number): string => {
    const [start, end] = [corners[from], corners[to]] as [(typeof corners)[number], (typeof corners)[number]];
    const [x, y, endY] = [start.x + WIDTH, start.y + HEIGHT / 2, end.y + HEIGHT / 2];
    return `M${x} ${y}H${end.x - GAP_X}C${end.x - GAP_X / 2} ${y} ${end.x - GAP_X / 2} ${endY} ${end.x} ${endY}`;
  };
  const totalMs = states.reduce((sum, { ms }) => sum + (ms ?? 0), 0);
  return (
    <figure class="graph">
      <figcaption>
        The top row is the critical path: {counted(critical.count, 'state')}, {duration(critical.ms)} of{' '}
        {duration(totalMs)}.{' '}
        {nodes.length < states.length &&
          (isWhole ? 'States without requisites are left out.' : 'The run is too large to draw whole.')}
      </figcaption>
      <div>
        <svg width={extent('x', WIDTH)} height={extent('y', HEIGHT)} role="img" aria-label="The graph of this run">
          {edges.map(({ from, to, requisite, isCritical }) => (
            <path key={`${from} ${to}`} d={curve(from, to)} class={isCritical ? 'critical' : undefined}>
              <title>{requisite}</title>
            </path>
          ))}
          {nodes.map(({ state, isCritical }, place) => {
            const { id, name, fun, outcome, ms } = states[state] as StateResult;
            return (
              <g
                key={state}
                class={`${tones[outcome]}${isCritical ? ' critical' : ''}`}
                transform={`translate(${corners[place]?.x} ${corners[place]?.y})`}
              >
                <title>{`${id}: ${fun} ${name}`}</title>
                <rect width={WIDTH} height={HEIGHT} rx={6} />
                <text x={9} y={19}>
                  {clipped(id)}
                </text>
                <text x={9} y={36} class="detail">
                  {outcome}
                  {ms !== null && ` · ${duration(ms)}`}
                </text>
              </g>
            );
          })}
        </svg>
      </div>
    </figure>
  );
}
