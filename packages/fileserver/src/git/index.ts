export { Commit } from './commit.ts';
export { Environments } from './environments.ts';
export { clearLock, setLock } from './lock.ts';
export { type FetchOutcome, faultOf, fetchRemote, hasCopy, refsOf, removeCopy, resolveRef } from './mirror.ts';
export { configuredRemotes, distinctRemotes, gitFolder, plainPath, type Remote, readRemotes } from './remotes.ts';
export { runGit } from './run.ts';
export type { GitRole } from './settings.ts';
