import type { Subject } from '../subject.ts';
import { archiverFunctions } from './commands.ts';
import { extracted } from './extracted.ts';
import { archiveFunctions } from './functions.ts';

export const archiveSubject: Subject = { functions: [...archiveFunctions, ...archiverFunctions], states: [extracted] };
