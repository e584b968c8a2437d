import type { Subject } from '../subject.ts';

export const grainsSubject: Subject = { functions: [] };
