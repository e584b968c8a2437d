export { subjects } from './catalog.ts';
export { splitShellWords } from './cmd/shell-words.ts';
export { httpRequest } from './file/source/http.ts';
export { instantSubject } from './instant.ts';
export { listedSubjects } from './listing.ts';
export type { ListedSubject, Subject } from './subject.ts';
export { runnerManual } from './sys/index.ts';
