import type { Subject } from '../subject.ts';
import { getDocker } from './docker.ts';
import { get } from './get.ts';
import { sendingFunctions } from './send.ts';

export const mineSubject: Subject = { functions: [get, getDocker, ...sendingFunctions] };
