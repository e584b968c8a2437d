import { CommandError, type Context } from '@brine/plugin';
import { readSchedule, saveSchedule, schedulePath, withChanges } from '@brine/schedule';
import { Dict, dictAt, PyError, type Value } from '@brine/values';

/** The minion's schedule, as it stands. */
export interface Board {
  /** From the config and from `schedule.add`. Only these can be changed. */
  readonly own: Dict;
  readonly pillar: Dict;
  /** Both together. */
  readonly all: Dict;
  /** What the daemon knows of each job's runs. */
  readonly status: Dict;
  /** Sets one of `own`; None removes it. */
  change(name: string, value: Value, persist: boolean): void;
}

/** With `offline`, the saved file stands in for the daemon, which takes it up when it next starts. */
export function openBoard(context: Context, offline = false): Board {
  const { opts, minion } = context;
  if (offline) {
    const saved = (): Dict => readSchedule(schedulePath(opts)) ?? new Dict();
    const change: Board['change'] = (name, value) =>
      saveSchedule(opts, withChanges(saved(), new Dict([[name, value]])));
    return boardOf([saved()], change);
  }
  try {
    const parts = (minion.ask('schedule.read') as Dict).values() as Dict[];
    return boardOf(
      parts,
      (name, value, persist) => void minion.ask('schedule.change', [new Dict([[name, value]]), persist]),
    );
  } catch (error) {
    if (!(error instanceof PyError && error.message.endsWith('Is salt-minion running?'))) throw error;
    return boardOf([dictAt(opts, 'schedule'), dictAt(context.pillar, 'schedule')], () => {
      throw new CommandError(`${error.message} To change the saved schedule without it, pass offline=True.`);
    });
  }
}

function boardOf(parts: (Dict | undefined)[], change: Board['change']): Board {
  const [own = new Dict(), pillar = new Dict(), status = new Dict()] = parts;
  return { own, pillar, status, all: new Dict(pillar).update(own), change };
}
