import type { Subject } from '../subject.ts';

export const accountsSubject: Subject = { functions: [] };
