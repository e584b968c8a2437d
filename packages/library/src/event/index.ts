import type { Subject } from '../subject.ts';

export const eventSubject: Subject = { functions: [] };
