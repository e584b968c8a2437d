import { errorMessage, type Logger } from '@brine/host';
import type { Destination } from '@brine/returners';
import type { Returners } from '@brine/runtime';
import { type Dict, dict } from '@brine/values';
import { failure, type Outbox, type Parcel } from '../outbox.ts';
import type { Ending } from './execution.ts';
import { keepResult } from './in-worker.ts';
import type { JobJournal } from './journal.ts';

interface Held extends Parcel {
  /** Whether the journal may have anything of the job. */
  hasFiles: boolean;
}

/** Gives a job's result to its returners and to the master, and only then lets the journal forget the job. */
export class Handover {
  private readonly journal: JobJournal;
  private readonly returners: Returners;
  private readonly log: Logger;

  constructor(journal: JobJournal, returners: Returners, log: Logger) {
    this.journal = journal;
    this.returners = returners;
    this.log = log;
  }

  complete(jid: string, publication: Dict, ending: Ending, outbox: Outbox | undefined): Promise<void> {
    const parcel = this.parcelOf(jid, publication, ending);
    return this.handOver(parcel, outbox, ending.isSpooled ? [] : this.destinationsOf(publication));
  }

  private async handOver(
    parcel: Held,
    outbox: Outbox | undefined,
    destinations: readonly Destination[],
  ): Promise<void> {
    const { jid } = parcel;
    try {
      if (destinations.length > 0) {
        const result = parcel.read();
        result.delete('requisites');
        await this.returners.send(result, destinations);
        parcel.shelve();
        this.journal.markSpooled(jid);
      }
    } catch (error) {
      this.log.error(`Cannot keep the result of job ${jid} for its returners: ${errorMessage(error)}`);
    }
    if ((!outbox || (await outbox.deliver(parcel))) && parcel.hasFiles) this.journal.remove(jid);
  }

  /** A result that no worker has written, such as that of `test.ping`, goes to disk only if it has to wait. */
  private parcelOf(jid: string, publication: Dict, ending: Ending): Held {
    let inMemory: Dict | undefined = ending.result;
    const { isKept } = ending;
    const parcel: Held = {
      jid,
      hasFiles: !ending.isUnjournalled,
      read: () => withJobDetails(inMemory?.copy() ?? this.readBack(jid), publication),
      shelve: () => {
        parcel.hasFiles = true;
        if (inMemory && (isKept || keepResult(this.journal, jid, publication, inMemory, this.log)))
          inMemory = undefined;
      },
    };
    return parcel;
  }

  private readBack(jid: string): Dict {
    try {
      return this.journal.read(jid)?.result ?? failure("The job's result is lost: its file has been removed");
    } catch (error) {
      return failure(`The job's result is lost: ${errorMessage(error)}`);
    }
  }

  /** A job that names a bad returner has said so in its result. */
  private destinationsOf(publication: Dict): Destination[] {
    // The master's own pings are not jobs.
    if (publication.has('brine_probe')) return [];
    try {
      return this.returners.destinationsOfJob(publication);
    } catch {
      return [];
    }
  }
}

function withJobDetails(result: Dict, publication: Dict): Dict {
  const out = result.pop('out');
  const from = (key: string) => publication.get(key);
  const details = { jid: from('jid'), fun: from('fun'), fun_args: from('arg'), user: from('user') };
  return result.update(dict({ ...details, master_id: from('master_id'), metadata: from('metadata'), out }));
}
