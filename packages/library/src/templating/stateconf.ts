import { defineState, param, succeeded } from '@brine/plugin';

export const stateconfStates = ['stateconf.set', 'stateconf.context'].map((name) =>
  defineState({
    name,
    doc: 'Does nothing. The stateconf renderer reads its arguments as settings for the rest of the file.',
    params: { name: param.value(), kwargs: param.keywords() },
    plan: () => succeeded(''),
  }),
);
