import type { Subject } from '../subject.ts';

export const configSubject: Subject = { functions: [] };
