import { type Args, InvocationError, param } from '@brine/plugin';
import { type Dict, dictAt, equals, fnmatch, sequenceItems, str, type Value } from '@brine/values';

export const searchParams = {
  search_metadata: param.dict(null),
  search_function: param.texts(null),
  search_target: param.texts(null),
  start_time: param.text(null),
  end_time: param.text(null),
};

/** Tells whether a job, given by its jid and summary, meets every criterion. */
export function jobFilter(args: Args<typeof searchParams>): (jid: string, job: Dict) => boolean {
  const from = args.start_time ? timeAsJid('start_time', args.start_time) : '';
  const until = args.end_time ? timeAsJid('end_time', args.end_time) : '9'.repeat(20);
  const wanted = args.search_metadata;
  const hasMetadata = (job: Dict): boolean =>
    !wanted?.size || [...wanted].some(([key, value]) => equals(dictAt(job, 'Metadata')?.get(key) ?? [], value));
  return (jid, job) =>
    jid >= from &&
    jid.slice(0, 20) <= until &&
    hasMetadata(job) &&
    matchesAny(job.get('Function'), args.search_function) &&
    matchesAny(job.get('Target'), args.search_target);
}

function matchesAny(field: Value | undefined, globs: string[] | null): boolean {
  if (!globs) return true;
  const patterns = globs.flatMap((glob) => glob.split(',')).map((glob) => glob.trim());
  return (sequenceItems(field) ?? [field ?? '']).some((item) => patterns.some((glob) => fnmatch(str(item), glob)));
}

/** Jids are in UTC, so a time without a zone is too. */
function timeAsJid(name: string, text: string): string {
  const spelled = text.replace(/^(\d{4}),? ([A-Za-z]{3,}) (\d\d?)/, '$2 $3 $1').replace(/(\d)T(\d)/, '$1 $2');
  const hasZone = /(?:Z|UTC|GMT|:\d\d(?:\.\d+)? ?[+-]\d\d:?\d\d)$/.test(spelled);
  const time = /\d{4}/.test(spelled) ? Date.parse(hasZone ? spelled : `${spelled} UTC`) : Number.NaN;
  if (Number.isNaN(time)) throw new InvocationError(`${name} must be a date such as '2026-01-02 15:04', not '${text}'`);
  const microseconds = /:\d\d\.\d{3}(\d{1,3})/.exec(spelled)?.[1] ?? '';
  return new Date(time).toISOString().replace(/\D/g, '') + microseconds.padEnd(3, '0');
}
