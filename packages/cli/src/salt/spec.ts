import { DETAILED_EXIT_FLAG } from '../command/detailed-exit.ts';
import {
  ARGUMENT_FLAGS,
  type CommandSpec,
  DECIMAL,
  eauthFlags,
  type Flag,
  INTEGER,
  logFlags,
  OUTPUT_FLAGS,
  RETURN_FLAGS,
  SPAN,
  STRICT_FLAG,
  unsupported,
} from '../command/index.ts';
import { EXTENDED_TARGET_FLAGS, TARGET_FLAGS } from '../command/target.ts';
import { LIVE_PROGRESS_FLAG } from '../command/terminal.ts';

const JOB_FLAGS: readonly Flag[] = [
  { names: '--async', key: 'async', help: 'Print the job id and do not wait for returns.' },
  {
    names: '--deliver-within',
    key: 'deliver_within',
    value: 'SPAN',
    read: SPAN,
    help: 'Also run the job, once, on each Brine minion that comes back within this time, such as 1h.',
  },
  { names: '--subset', key: 'subset', value: 'COUNT', read: INTEGER, help: 'Run on this many minions, at random.' },
  { names: '--preview-target', key: 'preview_target', help: 'List the minions that match, and run nothing.' },
  { names: '-d --doc --documentation', key: 'doc', help: 'Show the documentation of a function or module.' },
  {
    names: '--args-separator',
    key: 'args_separator',
    value: 'TEXT',
    help: "Between several functions' arguments. Default: a comma.",
  },
  { names: '--metadata', key: 'metadata', value: 'YAML', help: 'Data to keep with the job.' },
  { names: '--config-dump', key: 'config_dump', help: "Print the master's config." },
];

const BATCH_FLAGS: readonly Flag[] = [
  {
    names: '-b --batch --batch-size',
    key: 'batch',
    value: 'SIZE',
    help: 'Run on so many minions at a time: 10, or 25%.',
  },
  {
    names: '--batch-wait',
    key: 'batch_wait',
    value: 'SECONDS',
    read: DECIMAL,
    help: 'Pause before refilling a place.',
  },
  { names: '--failhard', key: 'failhard', help: 'Stop a batch run at the first failure.' },
  {
    names: '--batch-safe-limit',
    key: 'batch_safe_limit',
    value: 'COUNT',
    read: INTEGER,
    help: 'Use batches if this many minions match.',
  },
  { names: '--batch-safe-size', key: 'batch_safe_size', value: 'SIZE', help: 'The size of those batches. Default: 8.' },
];

const REPORT_FLAGS: readonly Flag[] = [
  { names: '-s --static', key: 'static', help: 'Print all returns together, at the end.' },
  { names: '-p --progress', key: 'progress', help: 'Show a progress bar and a summary in place of the returns.' },
  { names: '-v --verbose', key: 'verbose', help: 'Show the job id, and name minions in the summary.' },
  { names: '--show-jid', key: 'show_jid', help: 'Show the job id.' },
  { names: '--hide-timeout', key: 'show_timeout', stores: false, help: 'Leave out minions that do not return.' },
  { names: '--summary', key: 'cli_summary', help: 'End with counts of returns and failures.' },
  { names: '--output-diff', key: 'state_output_diff', help: 'Show only states that changed or failed.' },
];

export const SALT: CommandSpec = {
  name: 'salt',
  usage: "[options] '<target>' <function> [arguments]",
  summary: 'Run a function on the minions that match a target, and show what they return.',
  flags: [
    ...EXTENDED_TARGET_FLAGS,
    ...TARGET_FLAGS,
    ...JOB_FLAGS,
    ...RETURN_FLAGS,
    ...ARGUMENT_FLAGS,
    ...BATCH_FLAGS,
    ...REPORT_FLAGS,
    STRICT_FLAG,
    DETAILED_EXIT_FLAG,
    LIVE_PROGRESS_FLAG,
    ...OUTPUT_FLAGS,
    ...logFlags(),
    ...eauthFlags(),
    unsupported('--module-executors', 'module_executors', 'LIST'),
    unsupported('--executor-opts', 'executor_opts', 'YAML'),
    unsupported('--start-event', 'start_event'),
  ],
};
