export type { Clock } from './clock.ts';
export { DEFAULT_TIME_FORMAT, parseWithFormat, unknownDirective } from './date-format.ts';
export { parseCalendarTime } from './dates.ts';
export { ScheduleProblem } from './fields.ts';
export * from './file.ts';
export { checkJob, GLOBAL_KEYS, INTERVAL_KEYS, type Run } from './job.ts';
export * from './report.ts';
export * from './scheduler.ts';
