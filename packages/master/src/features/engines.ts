import { serveEventWatchers } from '@brine/events';
import { superviseEngines, type Task } from '@brine/runtime';
import type { Value } from '@brine/values';
import type { MasterCore } from '../core.ts';

/** Engines, and the means by which they and other extensions read the bus. */
export function runEngines(core: MasterCore): void {
  serveEventWatchers(core, 'master.');
  const services: Task['services'] = { ask: (question) => core.desk.ask(...(question as [string, Value])) };
  superviseEngines({ ...core, program: 'runner-worker', task: (argument) => ({ name: 'engine', argument, services }) });
}
