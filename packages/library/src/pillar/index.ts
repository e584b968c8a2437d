import type { Subject } from '../subject.ts';
import { ext, fileExists, filterByPillar, items, ls, obfuscate } from './items.ts';
import { get, instantPillarFunctions, item } from './lookup.ts';

export const pillarSubject: Subject = {
  functions: [...instantPillarFunctions, ext, fileExists, filterByPillar, get, item, items, ls, obfuscate],
};
