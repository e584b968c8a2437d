import { failed, type Outcome } from '@brine/plugin';
import { Dict, dict, parseJson, str, type Value } from '@brine/values';
import type { CommandResult } from './execute.ts';
import { splitShellWords } from './shell-words.ts';

/** The outcome that a `stateful` command reports: as a JSON object, or as `name=value` words on its last line. */
export function statefulOutcome(command: CommandResult): Outcome {
  const result = !command.retcode;
  if (command.stdout === '') return { result, comment: command.stderr };
  const json = tryJson(command.stdout);
  if (json !== undefined && !(json instanceof Dict)) {
    return failed('script JSON output must be a JSON object (e.g., {})!');
  }
  const lastBreak = command.stdout.trimEnd().lastIndexOf('\n');
  const report = json ?? parsePairs(command.stdout.slice(lastBreak + 1));
  if (!report) {
    return failed('Failed parsing script output! Stdout must be JSON or a line of name=value pairs.', command);
  }
  const changed = str(report.get('changed') ?? 'no');
  const comment = str(report.pop('comment') ?? '');
  if (/^(?:false|no|0)$/i.test(changed)) return { result, comment };
  if (!/^(?:true|yes|1)$/i.test(changed)) return failed(`Failed parsing boolean value: ${changed}`, command);
  for (const [key, value] of dict(command)) if (!report.has(key)) report.set(key, value);
  // As in Salt, output of a single line is kept, less its last character.
  report.set('stdout', json ? '' : command.stdout.slice(0, lastBreak));
  return { result, comment, changes: report };
}

function tryJson(text: string): Value | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function parsePairs(line: string): Dict | undefined {
  try {
    const pairs = splitShellWords(line).map((word) => word.split('='));
    return pairs.every((pair): pair is [string, string] => pair.length === 2) ? new Dict(pairs) : undefined;
  } catch {
    return undefined;
  }
}
