export { startWhenDatabaseAnswers } from './await-database.ts';
export * from './features/reactor/tasks.ts';
export * from './master.ts';
export type * from './runners/call.ts';
export * from './runners/run.ts';
export * from './tasks/files.ts';
export * from './tasks/git.ts';
export * from './tasks/pillar.ts';
export * from './tasks/runner.ts';
