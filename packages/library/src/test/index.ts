import type { Subject } from '../subject.ts';

export const testSubject: Subject = { functions: [] };
