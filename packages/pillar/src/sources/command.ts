import { type Context, param } from '@brine/plugin';
import { quoteShell } from '@brine/render';
import { type Dict, dict, parseJson, str } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { defineSource, SourceFailure } from '../source.ts';

const params = { command: param.text() };
const OUTPUT = "the command's output";

export const commandSources = [
  defineSource('cmd_yaml', params, (context, { command }, { minionId }) =>
    loadYaml(outputOf(context, command, minionId, true), OUTPUT),
  ),
  defineSource('cmd_json', params, (context, { command }, { minionId }) =>
    parseJson(outputOf(context, command, minionId, false), OUTPUT),
  ),
];

function outputOf(context: Context, command: string, minionId: string, python_shell: boolean): string {
  // The operator may have put `%s` within quotes of either kind, so no quoting of ours would be safe.
  if (command.includes('%s') && (quoteShell(minionId) !== minionId || minionId.startsWith('-'))) {
    throw new SourceFailure("the minion's id has characters that are not safe in a command");
  }
  const options = dict({ python_shell, output_loglevel: 'quiet', ignore_retcode: true });
  const result = context.call('cmd.run_all', [command.split('%s').join(minionId)], options) as Dict;
  const status = result.get('retcode') ?? null;
  if (status !== 0) throw new SourceFailure(`the command exited with status ${str(status)}`);
  return str(result.get('stdout') ?? '');
}
