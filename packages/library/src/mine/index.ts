import type { Subject } from '../subject.ts';
import { get } from './get.ts';

export const mineSubject: Subject = { functions: [get] };
