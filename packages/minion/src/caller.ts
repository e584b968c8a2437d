import { Counters, type Logger } from '@brine/host';
import { ALL_MASTERS, CommandError } from '@brine/plugin';
import { type CallResult, failedCall, type MinionData, resultFromValue, WorkerLostError } from '@brine/runtime';
import { type Dict, dict, truthy, type Value } from '@brine/values';
import type { CallRequest } from './call-request.ts';
import { Masters } from './link/masters.ts';
import { signInToAll, signInToFirst } from './link/visit.ts';
import { Workshop } from './workshop.ts';

/** Whether a minion with these options works with no master at all. */
export function isMasterless(opts: Dict): boolean {
  const local = truthy(opts.get('local')) || opts.get('file_client') === 'local';
  return opts.get('master_type') === 'disable' || (local && !truthy(opts.get('use_master_when_local')));
}

/** Runs functions with a master but without a daemon, as `salt-call` does. */
export class Caller {
  private readonly workshop: Workshop;
  private readonly masters: Masters;

  /** `known` spares collecting grains and pillar, and puts off signing in until the master is needed. */
  constructor(opts: Dict, log: Logger, known?: Pick<MinionData, 'grains' | 'pillar'>) {
    this.workshop = new Workshop(opts, log, new Counters(), known);
    const { services } = this.workshop;
    const masters = new Masters(opts, () => this.workshop.data.grains);
    this.masters = masters;
    this.workshop.useMasters(masters);
    const relay = services.request as (argument: Value) => Promise<Value>;
    services.request = async (argument) => {
      if ((argument as Value[])[3] === ALL_MASTERS) await signInToAll(masters, log);
      return relay(argument);
    };
  }

  get data(): MinionData {
    return this.workshop.dataFor();
  }

  /** Signs in and fetches pillar. */
  async connect(): Promise<void> {
    await Promise.all([this.workshop.addCustomGrains(), signInToFirst(this.masters)]);
    await this.workshop.refreshPillar();
  }

  async call(request: CallRequest): Promise<CallResult> {
    try {
      return resultFromValue((await this.workshop.run('call', dict({ ...request }))) as Dict);
    } catch (error) {
      if (!(error instanceof WorkerLostError)) throw error;
      return failedCall(new CommandError(`The job did not finish: ${error.message}`));
    }
  }

  /** Puts a result in the master's job cache, and on its bus. */
  async report(result: Dict): Promise<void> {
    await this.masters.request('_return', result.copy().set('jid', 'req'));
  }

  async close(): Promise<void> {
    await this.masters.flush();
    this.masters.close();
    await this.workshop.pool.close('the command ended');
  }
}
