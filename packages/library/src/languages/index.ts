import type { Subject } from '../subject.ts';

export const languagesSubject: Subject = { functions: [] };
