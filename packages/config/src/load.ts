import { basename, isAbsolute, join, resolve } from 'node:path';
import { findUser, statIfExists, UserError } from '@brine/host';
import { Dict, numberAt, textAt } from '@brine/values';
import { checkSettings } from './check.ts';
import { checkCluster } from './cluster.ts';
import { ConfigFiles } from './files.ts';
import { resolveId } from './minion-id.ts';
import { defaultOptions, type Role } from './options.ts';
import { derivePaths } from './paths.ts';
import { resolveSdbSettings } from './sdb/settings.ts';

export interface ConfigRequest {
  /** The `-c` flag. */
  readonly configDir?: string;
  /** Options from the command line. */
  readonly overrides?: Dict;
}

export interface LoadedConfig {
  readonly opts: Dict;
  /** For the caller to log, once the log is open. */
  readonly warnings: string[];
}

export function loadMasterConfig(request: ConfigRequest = {}): LoadedConfig {
  return loadConfig('master', request);
}

/** The master's config, with a log and a pid file of salt-api's own. */
export function loadApiConfig(request: ConfigRequest = {}): LoadedConfig {
  const loaded = loadMasterConfig(request);
  giveApiItsPaths(loaded.opts, request.overrides);
  return loaded;
}

export function apiPidFile(masterOpts: Dict): string {
  return textAt(giveApiItsPaths(masterOpts.copy()), 'pidfile') ?? '';
}

function giveApiItsPaths(opts: Dict, overrides?: ConfigRequest['overrides']): Dict {
  const own = {
    log_file: textAt(opts, 'api_logfile') ?? '/var/log/salt/api',
    pidfile: textAt(opts, 'api_pidfile') ?? '/var/run/salt-api.pid',
  };
  for (const [key, path] of Object.entries(own)) if (!overrides?.has(key)) opts.set(key, path);
  derivePaths(opts, 'master');
  return opts;
}

export function loadMinionConfig(request: ConfigRequest = {}): LoadedConfig {
  return loadConfig('minion', request);
}

const DEFAULT_CONFIG_DIR = '/etc/salt';

function loadConfig(role: Role, { configDir, overrides }: ConfigRequest): LoadedConfig {
  const mainFile = findMainFile(role, configDir);
  const opts = defaultOptions(role);
  const files = new ConfigFiles(mainFile, `${role}.d/*.conf`);
  if (overrides) files.override(overrides);
  resolveSdbSettings(files, mainFile);
  const settings = checkSettings(files, role, opts);

  const self = process.geteuid?.() ?? 0;
  if (self !== 0) opts.set('user', findUser(self)?.name ?? String(self));
  opts.update(settings).set('conf_file', mainFile).set('__role', role);
  if (role === 'minion' && !opts.has('beacons')) opts.set('beacons', new Dict());
  applyOlderNames(opts, settings);
  checkLimits(opts, files);
  if (role === 'master') checkCluster(opts, files);
  const id = resolveId(opts, role === 'minion', (message) => files.warnings.push(message));
  if (!isUsableId(id)) throw files.fault('id', `The id ${JSON.stringify(id)} cannot be used as the name of a key file`);
  opts.set('id', role === 'master' && !textAt(opts, 'id') ? `${id}_master` : id);
  derivePaths(opts, role);
  return { opts, warnings: files.warnings };
}

export function chosenConfigDir(configDir: string | undefined): string {
  return resolve(configDir ?? (process.env.SALT_CONFIG_DIR || DEFAULT_CONFIG_DIR));
}

function findMainFile(role: Role, configDir: string | undefined): string {
  const folder = chosenConfigDir(configDir);
  if (folder === DEFAULT_CONFIG_DIR) {
    const variable = `SALT_${role.toUpperCase()}_CONFIG`;
    const named = process.env[variable];
    if (named && !statIfExists(named)) throw new UserError(`${variable} names ${named}, which does not exist`);
    if (named) return resolve(named);
  } else if (!statIfExists(folder)?.isDirectory()) {
    // Falling back to the defaults would act on the host's real keys and caches.
    throw new UserError(`The config folder ${folder} ${statIfExists(folder) ? 'is not a folder' : 'does not exist'}`);
  }
  return join(folder, role);
}

function applyOlderNames(opts: Dict, settings: Dict): void {
  if (settings.has('environment')) {
    const saltenv = textAt(settings, 'saltenv') ?? textAt(settings, 'environment') ?? null;
    opts.set('saltenv', saltenv).set('environment', saltenv);
  }
  const hours = numberAt(settings, 'keep_jobs');
  if (hours !== undefined && !settings.has('keep_jobs_seconds')) {
    opts.set('keep_jobs_seconds', Math.round(hours * 3600));
  }
  const [logDir, logFile = ''] = [textAt(settings, 'log_dir'), textAt(opts, 'log_file')];
  if (logDir && !settings.has('log_file')) opts.set('log_file', join(logDir, basename(logFile)));
  else if (logDir && !isAbsolute(logFile)) opts.set('log_file', join(logDir, logFile));
}

const MINIMUMS = { file_buffer_size: 1, salt_cp_chunk_size: 1, worker_threads: 1, keysize: 2048 };
/** The most that Linux takes. */
const MAXIMUMS = { tcp_keepalive_idle: 32_767, tcp_keepalive_intvl: 32_767, tcp_keepalive_cnt: 127 };

function checkLimits(opts: Dict, files: ConfigFiles): void {
  for (const [name, least] of Object.entries(MINIMUMS)) {
    if ((numberAt(opts, name) ?? least) < least) {
      throw files.fault(name, `The option '${name}' must be at least ${least}`);
    }
  }
  for (const [name, most] of Object.entries(MAXIMUMS)) {
    if ((numberAt(opts, name) ?? 0) > most) throw files.fault(name, `The option '${name}' must be at most ${most}`);
  }
  if (/^(?:file|udp|tcp):\/\//.test(textAt(files.settings, 'log_file') ?? '')) {
    throw files.fault('log_file', "The option 'log_file' must be a path: Brine does not log to syslog");
  }
}

function isUsableId(id: string): boolean {
  return id !== '.' && id !== '..' && !/[/\\\0]/.test(id) && Buffer.byteLength(id) <= 255;
}
