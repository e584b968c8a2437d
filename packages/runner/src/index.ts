export { runners, wheelFunctions } from './catalog.ts';
export type * from './context.ts';
