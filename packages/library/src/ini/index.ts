import type { Subject } from '../subject.ts';

export const iniSubject: Subject = { functions: [] };
