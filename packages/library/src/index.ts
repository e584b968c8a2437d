export { subjects } from './catalog.ts';
export { instantSubject } from './instant.ts';
export type { Subject } from './subject.ts';
