export interface Series {
  readonly name: string;
  readonly colour: string;
  readonly points: readonly { readonly x: number; readonly y: number }[];
}

export interface Panel {
  readonly title: string;
  readonly unit: string;
  readonly series: readonly Series[];
}

const PANEL = { width: 420, height: 270, left: 64, right: 44, top: 40, bottom: 48 };
const COLUMNS = 2;
const LEGEND_HEIGHT = 30;
const [INK, GRID] = ['#24292f', '#d8dee4'];

const figure = (value: number): string => Number(value.toPrecision(3)).toLocaleString('en');

function text(x: number, y: number, words: string, anchor = 'middle', style = `fill="${INK}"`): string {
  const escaped = words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" text-anchor="${anchor}" ${style}>${escaped}</text>`;
}

function logScale(least: number, most: number, from: number, to: number): (value: number) => number {
  return (value) => from + ((to - from) * Math.log(value / least)) / (Math.log(most / least) || 1);
}

/** The powers of ten that enclose the values, with room for their labels. */
function decades(values: readonly number[]): number[] {
  const first = Math.floor(Math.log10(Math.min(...values) / 1.5));
  const last = Math.ceil(Math.log10(Math.max(...values) * 1.2));
  return Array.from({ length: last - first + 1 }, (_, step) => 10 ** (first + step));
}

function drawPanel({ title, unit, series }: Panel, xs: readonly number[], xTitle: string): string[] {
  const { width, height, left, right, top, bottom } = PANEL;
  const ticks = decades(series.flatMap(({ points }) => points.map(({ y }) => y)));
  const toX = logScale(Math.min(...xs), Math.max(...xs), left + 30, width - right);
  const toY = logScale(Math.min(...ticks), Math.max(...ticks), height - bottom, top);
  const isHighest = (x: number, y: number): boolean =>
    series.every(({ points }) => points.every((other) => other.x !== x || other.y <= y));
  const drawSeries = ({ colour, points }: Series): string[] => {
    const places = points.map(({ x, y }) => `${toX(x).toFixed(1)},${toY(y).toFixed(1)}`);
    return [
      `<polyline points="${places.join(' ')}" fill="none" stroke="${colour}" stroke-width="2"/>`,
      ...points.flatMap(({ x, y }) => [
        `<circle cx="${toX(x).toFixed(1)}" cy="${toY(y).toFixed(1)}" r="3.5" fill="${colour}"/>`,
        text(toX(x), toY(y) + (isHighest(x, y) ? -9 : 18), figure(y), 'middle', `fill="${colour}"`),
      ]),
    ];
  };
  return [
    text(width / 2, 20, title, 'middle', `fill="${INK}" font-weight="bold" font-size="13"`),
    ...ticks.flatMap((tick) => [
      `<path d="M${left} ${toY(tick).toFixed(1)}H${width - right + 24}" stroke="${GRID}"/>`,
      text(left - 6, toY(tick) + 4, `${figure(tick)} ${unit}`, 'end'),
    ]),
    ...xs.map((x) => text(toX(x), height - bottom + 18, figure(x))),
    text((left + 30 + width - right) / 2, height - bottom + 34, xTitle),
    ...series.flatMap(drawSeries),
  ];
}

/** Panels with logarithmic axes, as SVG. The legend is that of the first. */
export function plot(title: string, panels: readonly Panel[], xs: readonly number[], xTitle: string): string {
  const [width, height] = [COLUMNS * PANEL.width, Math.ceil(panels.length / COLUMNS) * PANEL.height + LEGEND_HEIGHT];
  const legend = (panels[0]?.series ?? []).map(({ name, colour }, index) =>
    text(PANEL.left + index * 90, 20, `● ${name}`, 'start', `fill="${colour}" font-size="13"`),
  );
  const drawn = panels.flatMap((panel, index) => [
    `<g transform="translate(${(index % COLUMNS) * PANEL.width} ${LEGEND_HEIGHT + Math.floor(index / COLUMNS) * PANEL.height})">`,
    ...drawPanel(panel, xs, xTitle),
    '</g>',
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="11">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    ...legend,
    ...drawn,
    '</svg>\n',
  ].join('\n');
}
