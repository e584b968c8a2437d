import type { Subject } from '../subject.ts';

export const scheduleSubject: Subject = { functions: [] };
