import { generateJid } from '@brine/host';
import { usesLocalFiles } from '@brine/runtime';
import { dict, truthy, type Value } from '@brine/values';
import type { MinionCore } from '../core.ts';

/** `startup_states`: a job of the minion's own, once it has its pillar. */
export function applyStartupStates({ opts, log, masters, jobs, ready, inBackground }: MinionCore): void {
  const choice = opts.get('startup_states');
  if (!truthy(choice)) return;
  if (!masters && !usesLocalFiles(opts)) {
    log.warning("Skipped startup_states: with 'master_type: disable' it needs 'file_client: local'");
    return;
  }
  const call = (fun: string, option: string): { fun: string; arg: Value[] } => ({
    fun,
    arg: [opts.get(option) ?? null],
  });
  const job =
    choice === 'sls' ? call('state.sls', 'sls_list') : choice === 'top' ? call('state.top', 'top_file') : HIGHSTATE;
  const start = (): void =>
    void jobs.accept(
      dict({
        ...job,
        ret: opts.get('ext_job_cache'),
        jid: generateJid(),
        tgt: [opts.get('id') ?? ''],
        tgt_type: 'list',
      }),
    );
  inBackground('apply startup_states', ready.then(start));
}

const HIGHSTATE = { fun: 'state.highstate', arg: [] };
