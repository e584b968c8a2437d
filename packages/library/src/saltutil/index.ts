import type { Subject } from '../subject.ts';

export const saltutilSubject: Subject = { functions: [] };
