import { errorMessage, isLogLevel, LOG_LEVELS, Logger, type LogRecord, type LogSink } from '@brine/host';
import { type Dict, dictAt, numberAt, str, textAt, type Value } from '@brine/values';
import { LogFile } from './log-file.ts';
import { formatRecord } from './log-format.ts';

/** A logger that writes to `log_file`, and to standard error if `console`. The file is opened on first use. */
export function openLog(opts: Dict, { console }: { console: boolean }): Logger {
  const consoleRank = rankOf(opts.get('log_level')) ?? LOG_LEVELS.warning;
  const fileRank = rankOf(opts.get('log_level_logfile')) ?? consoleRank;
  const granular = granularRanks(opts);
  const toConsole = consoleSink(opts);
  const toFile = fileSink(opts, toConsole);
  const sink: LogSink = (record) => {
    const rank = LOG_LEVELS[record.level];
    const own = granular.find(([name]) => record.name === name || record.name.startsWith(`${name}.`))?.[1];
    const passes = (limit: number): boolean => limit !== LOG_LEVELS.quiet && rank >= (own ?? limit);
    if (console && passes(consoleRank)) toConsole(record);
    if (passes(fileRank)) toFile(record);
  };
  const quietBelow = Math.min(
    fileRank,
    ...(console ? [consoleRank] : []),
    ...granular.flatMap(([, rank]) => rank ?? []),
  );
  return new Logger(sink, undefined, quietBelow);
}

function rankOf(level: Value | undefined): number | undefined {
  return isLogLevel(level) ? LOG_LEVELS[level] : undefined;
}

/** The most specific name comes first. `salt` stands for `brine`, so that existing settings keep working. */
function granularRanks(opts: Dict): [string, number | undefined][] {
  return [...(dictAt(opts, 'log_granular_levels') ?? [])]
    .map(([name, level]): [string, number | undefined] => [str(name).replace(/^salt\b/, 'brine'), rankOf(level)])
    .sort(([a], [b]) => b.length - a.length);
}

function lineFormatter(opts: Dict, formatKey: string, dateKey: string): (record: LogRecord) => string {
  const [format = '%(message)s', dateFormat = ''] = [textAt(opts, formatKey), textAt(opts, dateKey)];
  return (record) => `${formatRecord(record, format, dateFormat, new Date())}\n`;
}

function consoleSink(opts: Dict): LogSink {
  const line = lineFormatter(opts, 'log_fmt_console', 'log_datefmt');
  // `salt-call` may have left the progress of a state run on the line.
  return (record) => void process.stderr.write((opts.has('__terminal__') ? '\x1b[K' : '') + line(record));
}

function fileSink(opts: Dict, report: LogSink): LogSink {
  const path = textAt(opts, 'log_file');
  if (!path) return () => {};
  const line = lineFormatter(opts, 'log_fmt_logfile', 'log_datefmt_logfile');
  const file = new LogFile(path, {
    maxBytes: numberAt(opts, 'log_rotate_max_bytes') ?? 0,
    backups: numberAt(opts, 'log_rotate_backup_count') ?? 0,
  });
  let failing = false;
  // A full disk must not stop a daemon. Each outage is reported once.
  return (record) => {
    try {
      file.append(line(record));
      failing = false;
    } catch (error) {
      const message = `Cannot write the log file ${path}: ${errorMessage(error)}`;
      if (!failing) report({ level: 'warning', name: 'brine.log', message });
      failing = true;
    }
  };
}
