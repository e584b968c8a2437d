import type { Subject } from '../subject.ts';

export const archiveSubject: Subject = { functions: [] };
