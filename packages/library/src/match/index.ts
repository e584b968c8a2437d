import type { Subject } from '../subject.ts';

export const matchSubject: Subject = { functions: [] };
