import type { Subject } from '../subject.ts';

export const cpSubject: Subject = { functions: [] };
