import type { Subject } from '../subject.ts';

export const orchestrationSubject: Subject = { functions: [] };
