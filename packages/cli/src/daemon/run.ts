import { writeFileSync } from 'node:fs';
import { type ConfigRequest, type LoadedConfig, openLog, withPlace } from '@brine/config';
import { errorMessage, type Logger, UserError } from '@brine/host';
import { type Dict, textAt, truthy } from '@brine/values';
import { addConfigDir } from '../command/configure.ts';
import { type CommandLine, logFlags, PATH, runCommand, UsageError } from '../command/index.ts';
import { accountToBecome, become, prepareFolders } from './account.ts';
import { detach, reportStart, wasDetached } from './detach.ts';
import { claimPidFile } from './pid-file.ts';
import { prepareReadyNotice } from './systemd.ts';

export interface DaemonSpec {
  readonly name: string;
  readonly summary: string;
  loadConfig(request: ConfigRequest): LoadedConfig;
  /** Runs until `stop` is signalled. */
  serve(opts: Dict, log: Logger, stop: AbortSignal, onStarted: () => void): Promise<void>;
}

const FLAGS = [
  { names: '-u --user', key: 'user', value: 'USER', help: 'Run as this user.' },
  { names: '-d --daemon', key: 'daemon', help: 'Go to the background once started.' },
  { names: '--pid-file', key: 'pidfile', value: 'FILE', read: PATH, help: 'Where to record the process id.' },
  { names: '--disable-keepalive', key: 'disable_keepalive', help: 'Has no effect: there is no watchdog process.' },
  ...logFlags(),
];

export function runDaemon(spec: DaemonSpec): void {
  const detached = wasDetached();
  runCommand({ name: spec.name, usage: '[options]', summary: spec.summary, flags: FLAGS }, async (line) => {
    try {
      return await start(spec, line, detached);
    } catch (error) {
      if (detached) await reportStart({ fault: errorMessage(error), exitCode: (error as UserError).exitCode });
      throw error;
    }
  });
}

async function start(spec: DaemonSpec, line: CommandLine, detached: boolean): Promise<number> {
  if (line.words.length > 0) throw new UsageError(`unexpected argument '${line.words[0]}'`);
  const { opts, warnings } = spec.loadConfig({ configDir: line.configDir, overrides: line.options });
  if (truthy(opts.get('daemon')) && !detached) return detach().then(() => 0);
  opts.set('__cli', spec.name);
  addConfigDir(opts);
  const log = openLog(opts, { console: !detached });
  for (const warning of warnings) log.warning(warning);
  const account = accountToBecome(opts);
  nameProcess(spec.name);
  const releasePidFile = claimPidFile(textAt(opts, 'pidfile') ?? '', spec.name, log);
  try {
    prepareFolders(opts, account, ['pki_dir', 'cachedir', 'sock_dir']);
    const tellSystemd = prepareReadyNotice(log);
    if (account) become(opts, account);
    // A daemon must not keep a mount busy, and its jobs start here.
    process.chdir('/');
    await spec.serve(opts, log, stopSignal(log), () => {
      tellSystemd();
      if (detached) void reportStart();
    });
    return 0;
  } catch (thrown) {
    const error = withPlace(opts, thrown);
    // The caller prints it; this puts it in the log file too.
    if (error instanceof UserError) openLog(opts, { console: false }).log('critical', error.message);
    throw error;
  } finally {
    releasePidFile();
  }
}

/** For `pgrep` and `top`. Unlike `process.title`, this leaves the arguments visible. */
function nameProcess(name: string): void {
  try {
    writeFileSync('/proc/self/comm', name);
  } catch {
    process.title = name;
  }
}

function stopSignal(log: Logger): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT'] as const) {
    process.on(signal, () => {
      log.info(`Stopping on ${signal}`);
      controller.abort();
    });
  }
  // Log rotation scripts send this. The log file is reopened without it.
  process.on('SIGHUP', () => log.debug('Ignoring SIGHUP'));
  return controller.signal;
}
