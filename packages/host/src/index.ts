export * from './accounts.ts';
export * from './errors.ts';
export * from './files.ts';
export * from './hosts-file.ts';
export * from './log.ts';
export * from './run.ts';
