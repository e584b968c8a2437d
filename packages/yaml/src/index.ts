export { type ParsedArguments, parseArgument, parseArguments } from './arguments.ts';
export { type LocatedYaml, loadYaml, loadYamlWithPositions } from './load/load.ts';
