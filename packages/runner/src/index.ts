export { runners, wheelFunctions } from './catalog.ts';
export * from './context.ts';
export { GIT_FETCHED_TAG } from './git.ts';
export * from './health/host-checks.ts';
export * from './health/records.ts';
export * from './health/settings.ts';
export { instantRunners } from './instant.ts';
export { summarize } from './job-summary.ts';
export { whyLacking } from './lacking.ts';
