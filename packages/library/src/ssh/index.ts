import type { Subject } from '../subject.ts';

export const sshSubject: Subject = { functions: [] };
