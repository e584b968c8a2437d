export { subjects } from './catalog.ts';
export type { Subject } from './subject.ts';
