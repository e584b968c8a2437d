import type { Subject } from '../subject.ts';
import { get, instantConfigFunctions } from './lookup.ts';

export const configSubject: Subject = { functions: [...instantConfigFunctions, get] };
