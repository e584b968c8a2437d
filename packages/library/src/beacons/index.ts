import type { Subject } from '../subject.ts';

export const beaconsSubject: Subject = { functions: [] };
