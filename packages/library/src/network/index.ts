import type { Subject } from '../subject.ts';

export const networkSubject: Subject = { functions: [] };
