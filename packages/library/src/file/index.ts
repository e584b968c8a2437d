import type { Subject } from '../subject.ts';
import { accumulated } from './states/accumulated.ts';
import { managed } from './states/managed.ts';

export const fileSubject: Subject = { functions: [], states: [accumulated, managed] };
