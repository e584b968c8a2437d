import type { Subject } from '../subject.ts';
import { instantConfigFunctions } from './lookup.ts';

export const configSubject: Subject = { functions: instantConfigFunctions };
