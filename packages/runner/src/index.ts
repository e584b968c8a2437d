export { runners, wheelFunctions } from './catalog.ts';
export type * from './context.ts';
export { summarize } from './job-summary.ts';
