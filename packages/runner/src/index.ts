export { runners } from './catalog.ts';
export type * from './context.ts';
