import { isJid } from '@brine/host';
import { Dict, dict, listAt, type Value } from '@brine/values';

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

/** A jid as Salt shows it: `2026, Jan 02 03:04:05.678901`. */
export function jidTime(jid: string): string {
  if (!isJid(jid)) return '';
  const part = (start: number, length = 2): string => jid.slice(start, start + length);
  return `${part(0, 4)}, ${MONTHS[Number(part(4)) - 1]} ${part(6)} ${part(8)}:${part(10)}:${part(12)}.${part(14, 6)}`;
}

/** A publication under the headings of Salt's job listings. */
export function summarize(jid: string, load: Dict, minions: readonly string[] = []): Dict {
  return dict({
    Function: load.get('fun') ?? 'unknown-function',
    Arguments: listAt(load, 'arg') ?? [],
    Target: load.get('tgt') ?? 'unknown-target',
    'Target-type': load.get('tgt_type') ?? 'list',
    User: load.get('user') ?? 'root',
    Metadata: metadataOf(load),
    Minions: minions.length > 0 ? minions : undefined,
    StartTime: jidTime(jid),
  });
}

function metadataOf(load: Dict): Value | undefined {
  const keywords = listAt(load, 'arg')?.find((word) => word instanceof Dict && word.get('__kwarg__') === true);
  return load.get('metadata') ?? (keywords as Dict | undefined)?.get('metadata');
}
