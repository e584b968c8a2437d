import type { Subject } from '../subject.ts';
import { backupMode, dotVals, get, items, manageMode, mergeOption, option, validFileproto } from './lookup.ts';

export const configSubject: Subject = {
  functions: [backupMode, dotVals, get, items, manageMode, mergeOption, option, validFileproto],
};
