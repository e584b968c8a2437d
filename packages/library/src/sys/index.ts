import type { Subject } from '../subject.ts';

export const sysSubject: Subject = { functions: [] };
