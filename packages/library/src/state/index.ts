import type { Subject } from '../subject.ts';
import { treeFunctions } from './apply.ts';
import { clearCache } from './cache.ts';
import { directFunctions } from './direct.ts';
import { switches } from './disable.ts';
import { explainFunctions } from './explain.ts';
import { orchestrate } from './orchestrate.ts';
import { pauseFunctions } from './pause.ts';
import { running } from './queue.ts';
import { showFunctions } from './show.ts';

export const stateSubject: Subject = {
  functions: [
    ...treeFunctions,
    ...directFunctions,
    ...showFunctions,
    ...explainFunctions,
    ...switches,
    ...pauseFunctions,
    running,
    clearCache,
    orchestrate,
  ],
};
