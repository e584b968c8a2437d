import type { Subject } from '../subject.ts';
import { holdFunctions } from './holds.ts';
import { install } from './install.ts';
import { queryFunctions } from './queries.ts';
import { installed } from './states/installed.ts';

export const pkgSubject: Subject = {
  functions: [install, ...queryFunctions, ...holdFunctions],
  states: [installed],
};
