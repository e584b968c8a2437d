import type { Subject } from '../subject.ts';

export const returnersSubject: Subject = { functions: [] };
