export * from '../output/display.ts';
export * from './configure.ts';
export * from './flags.ts';
export { type CommandSpec, helpText, UsageError } from './parse.ts';
export * from './run.ts';
export * from './streams.ts';
