import { superviseEngines } from '@brine/runtime';
import type { MinionCore } from '../core.ts';

export function runEngines(core: MinionCore): void {
  superviseEngines({ ...core, program: 'job-worker', task: (engine) => core.workshop.task('engine', engine) });
}
