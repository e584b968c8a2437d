import type { Subject } from '../subject.ts';

export const cronSubject: Subject = { functions: [] };
