import type { Overview, Point } from '../shapes.ts';
import { type Asked, plain } from '../view.ts';

export async function overview(asked: Asked): Promise<Overview> {
  asked.require('runner', 'health.overview');
  const [now, past] = await Promise.all([
    asked.askMaster('health.overview'),
    asked.may('runner', 'health.series') ? asked.askMaster('health.series') : null,
  ]);
  return { ...plain<Overview>(now), points: past === null ? null : plain<{ points: Point[] }>(past).points };
}
