import type { Subject } from '../subject.ts';

export const serviceSubject: Subject = { functions: [] };
