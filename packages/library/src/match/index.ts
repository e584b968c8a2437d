import type { Subject } from '../subject.ts';
import { filterBy, ifelse, searchBy } from './choose.ts';
import { matchers } from './matchers.ts';

export const matchSubject: Subject = { functions: [...matchers, filterBy, ifelse, searchBy] };
