import type { Subject } from '../subject.ts';

export const mysqlSubject: Subject = { functions: [] };
