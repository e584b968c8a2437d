import type { Subject } from '../subject.ts';

export const httpSubject: Subject = { functions: [] };
