export { subjects } from './catalog.ts';
export { instantSubject } from './instant.ts';
export type { Subject } from './subject.ts';
export { runnerManual } from './sys/index.ts';
