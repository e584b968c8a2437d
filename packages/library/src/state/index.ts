import type { Subject } from '../subject.ts';

export const stateSubject: Subject = { functions: [] };
