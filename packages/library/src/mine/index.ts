import type { Subject } from '../subject.ts';

export const mineSubject: Subject = { functions: [] };
