export * from './beacon.ts';
export { BUILT_IN, builtInFault } from './catalog.ts';
export * from './entry.ts';
export * from './station.ts';
export type { Surroundings } from './watch.ts';
export { workerSensor } from './worker-sensor.ts';
