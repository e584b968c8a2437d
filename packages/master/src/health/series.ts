import { epochSeconds } from '@brine/runner';
import { median } from './sampler.ts';

export type Point = {
  readonly time: number;
  readonly ping_median: number | null;
  readonly ping_max: number | null;
  readonly pings: number;
  readonly pings_lost: number;
  readonly succeeded: number;
  readonly failed: number;
};

const MAX_POINTS = 360;
/** Of one step's pings, for its median. */
const MAX_TIMED_PINGS = 10_000;

const blank = () => ({ took: [] as number[], pings: 0, pings_lost: 0, succeeded: 0, failed: 0 });

/** The recent past of pings and job returns, one point a step. */
export class Series {
  readonly points: Point[];
  private current = blank();

  constructor(points: Point[]) {
    this.points = points;
  }

  notePing(seconds: number | undefined): void {
    const { current } = this;
    current.pings++;
    if (seconds === undefined) current.pings_lost++;
    else if (current.took.length < MAX_TIMED_PINGS) current.took.push(Math.round(seconds * 1e4) / 1e4);
  }

  noteReturn(succeeded: boolean): void {
    this.current[succeeded ? 'succeeded' : 'failed']++;
  }

  /** Ends a step, and gives its point. */
  advance(): Point {
    const point = this.currentPoint();
    this.current = blank();
    if (this.points.push(point) > MAX_POINTS) this.points.shift();
    return point;
  }

  /** With the step that is under way, which a stop would otherwise lose. */
  toKeep(): Point[] {
    return [...this.points, this.currentPoint()].slice(-MAX_POINTS);
  }

  private currentPoint(): Point {
    const { took, ...counts } = this.current;
    const ping_max = took.length > 0 ? Math.max(...took) : null;
    return { time: epochSeconds(), ping_median: median(took) ?? null, ping_max, ...counts };
  }
}
