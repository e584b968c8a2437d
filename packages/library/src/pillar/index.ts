import type { Subject } from '../subject.ts';
import { fileExists, items, ls, obfuscate } from './items.ts';
import { get, item, keys, raw } from './lookup.ts';

export const pillarSubject: Subject = { functions: [fileExists, get, item, items, keys, ls, obfuscate, raw] };
