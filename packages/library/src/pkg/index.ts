import type { Subject } from '../subject.ts';

export const pkgSubject: Subject = { functions: [] };
