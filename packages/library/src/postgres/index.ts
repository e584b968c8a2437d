import type { Subject } from '../subject.ts';

export const postgresSubject: Subject = { functions: [] };
