import type { Subject } from '../subject.ts';

export const machineSubject: Subject = { functions: [] };
