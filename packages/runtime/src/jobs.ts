import { generateJid } from '@brine/host';
import type { Job } from '@brine/plugin';
import { type Dict, dict, type Fields, str } from '@brine/values';

export function publishedJob(publication: Dict): Job {
  return { jid: str(publication.get('jid') ?? ''), publication, retcode: 0 };
}

/** A job that nobody published, such as a `salt-call`. */
export function localJob(fields: Fields, jid = generateJid()): Job {
  return { jid, publication: dict({ ...fields, jid }), retcode: 0 };
}
