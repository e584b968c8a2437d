import type { Subject } from '../subject.ts';

export const firewallSubject: Subject = { functions: [] };
