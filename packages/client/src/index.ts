export { type BatchEvent, type BatchOptions, runInBatches } from './batch.ts';
export { type BatchRecord, listBatches, requestBatchStop } from './batch-register.ts';
export { LocalClient, type RunningJob } from './client.ts';
export type { Job, JobTarget, Outcome, Patience, Publication, Returned, Silent } from './job.ts';
export { type MasterLink, socketLink } from './link.ts';
export { BadTargetError } from './publish.ts';
export { narrowToSubset } from './subset.ts';
