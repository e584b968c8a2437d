import type { Subject } from '../subject.ts';
import { addressFunctions } from './addresses.ts';
import { dnsFileFunctions } from './dns-files.ts';
import { dnsQueryFunctions } from './dns-queries.ts';
import { interfaceFunctions } from './interfaces.ts';
import { kernelTableFunctions } from './kernel-tables.ts';
import { nameFunctions } from './names.ts';
import { reachFunctions } from './reach.ts';
import { ringBufferFunctions } from './ring-buffers.ts';

export const networkSubject: Subject = {
  functions: [
    ...addressFunctions,
    ...interfaceFunctions,
    ...kernelTableFunctions,
    ...nameFunctions,
    ...reachFunctions,
    ...ringBufferFunctions,
    ...dnsFileFunctions,
    ...dnsQueryFunctions,
  ],
};
