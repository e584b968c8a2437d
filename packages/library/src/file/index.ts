import type { Subject } from '../subject.ts';

export const fileSubject: Subject = { functions: [] };
