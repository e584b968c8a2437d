import { subjects } from './catalog.ts';
import type { ListedSubject } from './subject.ts';

/** The build replaces this file with calls of `deferSubject`, so that a process loads only the subjects that it uses. */
export const listedSubjects: readonly ListedSubject[] = subjects;
