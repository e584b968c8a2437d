export { dumpJson, type JsonOptions } from './json-dump.ts';
export { parseJson } from './json-parse.ts';
export { TextPositions } from './text-positions.ts';
