import { sdbFunctions } from '@brine/config';
import { naclFunctions } from '@brine/render';
import type { Subject } from '../subject.ts';

export const secretsSubject: Subject = { functions: [...naclFunctions, ...sdbFunctions] };
