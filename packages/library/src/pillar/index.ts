import type { Subject } from '../subject.ts';

export const pillarSubject: Subject = { functions: [] };
