import type { Subject } from '../subject.ts';
import { defaultsFunctions } from './defaults.ts';
import { hashutilFunctions } from './hashutil.ts';
import { jinjaFunctions } from './jinja.ts';
import { logFunctions } from './log.ts';
import { randomFunctions } from './random.ts';
import { dataFunctions } from './slsutil-data.ts';
import { textFunctions } from './slsutil-text.ts';
import { treeFunctions } from './slsutil-tree.ts';
import { stateconfStates } from './stateconf.ts';
import { tempFunctions } from './temp.ts';

export const templatingSubject: Subject = {
  states: stateconfStates,
  functions: [
    ...dataFunctions,
    ...textFunctions,
    ...treeFunctions,
    ...defaultsFunctions,
    ...hashutilFunctions,
    ...jinjaFunctions,
    ...logFunctions,
    ...randomFunctions,
    ...tempFunctions,
  ],
};
