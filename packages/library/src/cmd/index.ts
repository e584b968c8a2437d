import type { Subject } from '../subject.ts';

export const cmdSubject: Subject = { functions: [] };
