import type { Subject } from '../subject.ts';
import { explain, ext, fileExists, filterByPillar, items, ls, obfuscate } from './items.ts';
import { get, instantPillarFunctions, item } from './lookup.ts';

export const pillarSubject: Subject = {
  functions: [...instantPillarFunctions, explain, ext, fileExists, filterByPillar, get, item, items, ls, obfuscate],
};
