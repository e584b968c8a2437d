import type { Subject } from '../subject.ts';
import { fire, fireMaster, send } from './send.ts';
import { eventStates } from './states.ts';
import { watchEvents } from './watch.ts';

export const eventSubject: Subject = { functions: [fire, fireMaster, send, watchEvents], states: eventStates };
