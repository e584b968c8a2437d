import { compileRegex, Dict, dict, dictAt, splitLines, str, textAt, truthy } from '@brine/values';
import type { WorkerBeacon } from '../beacon.ts';
import { must, strayKeys } from '../entry.ts';
import { regexFault } from './figures.ts';
import { follow, isUnchanged } from './follow.ts';

const NEWLINE = 0x0a;

const fileOf = (settings: Dict): string => textAt(settings, 'file') ?? '';
const tagsOf = (settings: Dict): Dict => dictAt(settings, 'tags') ?? new Dict();

function rulesOf(settings: Dict): { tag: string; pattern: string }[] {
  return [...tagsOf(settings)].flatMap(([tag, rule]) => {
    const pattern = rule instanceof Dict ? rule.get('regex') : undefined;
    return truthy(pattern) ? [{ tag: str(tag), pattern: str(pattern ?? null) }] : [];
  });
}

export const log: WorkerBeacon = {
  takesBaseline: true,
  fault: (settings) => (fileOf(settings) ? undefined : must('log', 'contain file option')),
  warnings: (settings) => [
    ...strayKeys(settings, 'file', 'tags'),
    ...tagsOf(settings)
      .values()
      .flatMap((rule) => strayKeys(rule, 'regex')),
    ...rulesOf(settings).flatMap(({ pattern }) => regexFault(pattern) ?? []),
    ...(rulesOf(settings).length === 0 ? ["No tag under 'tags' has a regex, so nothing will be reported."] : []),
  ],
  hasNoNews: (settings, memory) => isUnchanged(fileOf(settings), memory),
  poll(context, { name, settings }, memory) {
    const broken = rulesOf(settings).filter(({ pattern }) => regexFault(pattern));
    const rules = rulesOf(settings).filter(({ pattern }) => !regexFault(pattern));
    const complaints = memory.size === 0 ? [] : broken.map(({ tag }) => event(tag, 'no', '', 'bad regex'));
    const regexes = rules.map(({ tag, pattern }) => ({ tag, regex: compileRegex(pattern) }));
    const format = {
      wholeLength: (bytes: Buffer) => bytes.lastIndexOf(NEWLINE) + 1,
      eventsIn: (bytes: Buffer) =>
        splitLines(bytes.toString()).flatMap((line) =>
          regexes.filter(({ regex }) => regex.match(line)).map(({ tag }) => event(tag, 'yes', line, '')),
        ),
    };
    const warn = (message: string): void => context.log.warning(`Beacon ${name}: ${message}`);
    return [...complaints, ...follow(fileOf(settings), memory, format, warn)];
  },
};

function event(tag: string, match: string, raw: string, error: string): Dict {
  return dict({ tag, match, raw, error });
}
