import { BadTargetError, type JobTarget } from '@brine/client';
import { type Dict, textAt, truthy } from '@brine/values';
import { notice } from '../output/display.ts';
import { type Flag, INTEGER, unsupported } from './flags.ts';
import { longName, UsageError } from './parse.ts';
import { printError } from './streams.ts';

const BASIC_TYPES: readonly Flag[] = [
  { names: '-E --pcre', key: 'pcre', help: 'The target is a regular expression for ids.' },
  { names: '-L --list', key: 'list', help: 'The target is a list of ids, separated by commas or spaces.' },
  { names: '-G --grain', key: 'grain', help: 'The target is grain:glob.' },
  { names: '-P --grain-pcre', key: 'grain_pcre', help: 'The target is grain:regex.' },
  { names: '-N --nodegroup', key: 'nodegroup', help: 'The target is the name of a nodegroup.' },
];

/** `salt-cp` lacks these. */
export const EXTENDED_TARGET_FLAGS: readonly Flag[] = [
  { names: '-C --compound', key: 'compound', help: "The target is an expression such as 'web* and G@os:Debian'." },
  { names: '-I --pillar', key: 'pillar_target', help: 'The target is pillar:glob.' },
  { names: '-J --pillar-pcre', key: 'pillar_pcre', help: 'The target is pillar:regex.' },
  { names: '-S --ipcidr', key: 'ipcidr', help: 'The target is an IP address or a subnet.' },
];

export const TARGET_FLAGS: readonly Flag[] = [
  ...BASIC_TYPES,
  {
    names: '--delimiter',
    key: 'delimiter',
    value: 'TEXT',
    help: 'Separates nested keys in a target. Default: a colon.',
  },
  {
    names: '-t --timeout',
    key: 'timeout',
    value: 'SECONDS',
    read: INTEGER,
    help: 'How long to wait before asking whether minions still run the job. Default: 5.',
  },
  unsupported('-R --range', 'range'),
  unsupported('-H --hosts', 'list_hosts'),
];

export function readTarget(word: string, options: Dict): JobTarget {
  const chosen = [...BASIC_TYPES, ...EXTENDED_TARGET_FLAGS].filter((flag) => truthy(options.get(flag.key)));
  if (chosen.length > 1) {
    throw new UsageError(
      `The options ${chosen.map(longName).join('/')} are mutually exclusive. Please only choose one of them`,
    );
  }
  const tgtType = chosen[0]?.key.replace('_target', '') ?? 'glob';
  const delimiter = textAt(options, 'delimiter');
  if (tgtType !== 'list') return { tgt: word, tgtType, delimiter };
  const ids = word.includes(',') ? word.replaceAll(' ', '').split(',') : word.split(/\s+/);
  return { tgt: ids.filter((id) => id !== ''), tgtType, delimiter };
}

/** To Salt a malformed target is one that matches nobody. We keep that, and say what is wrong with it. */
export async function unlessBadTarget<Result>(action: Promise<Result>): Promise<Result | undefined> {
  try {
    return await action;
  } catch (error) {
    if (!(error instanceof BadTargetError)) throw error;
    printError(`ERROR: ${error.message}`);
    return undefined;
  }
}

export function noticeNoMatch(opts: Dict): void {
  notice('No minions matched the target. No command was sent, no jid was assigned.', opts);
}
