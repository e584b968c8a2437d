export { type ParsedArguments, parseArgument, parseArguments } from './arguments.ts';
export { dumpYaml } from './dump/emitter.ts';
export type { YamlOptions } from './dump/options.ts';
export * from './dump/presets.ts';
export { type LocatedYaml, loadYaml, loadYamlForSerializer, loadYamlWithPositions } from './load/load.ts';
