import type { Subject } from '../subject.ts';

export const gitSubject: Subject = { functions: [] };
