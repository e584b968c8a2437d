import type { Subject } from '../subject.ts';

export const templatingSubject: Subject = { functions: [] };
