import { statfsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fieldsOf } from '@brine/grains';
import { which } from '@brine/host';
import { type Context, defineFunction, param } from '@brine/plugin';
import {
  compileRegex,
  DateTime,
  Dict,
  dict,
  type Fields,
  Float,
  fnmatch,
  int,
  sequenceItems,
  str,
  toValue,
  type Value,
} from '@brine/values';
import { isSystemError } from '../../file/errors.ts';
import { exists } from '../../file/paths.ts';
import { runTool, toolOutput } from '../../service/tools.ts';
import type { Subject } from '../../subject.ts';
import { rowsOf } from '../config-files.ts';
import { listMounts } from '../mount/table.ts';
import { cpuInfo, cpuStats, diskStats, memoryInfo, netDevices, netStats, procText, vmStats } from './counters.ts';
import { linkFunctions } from './link.ts';

function uptime(context: Context): Fields {
  const seconds = Math.floor(Number.parseFloat(procText('uptime')));
  const since = Date.now() / 1000 - seconds;
  return {
    seconds,
    since_iso: DateTime.fromTimestamp(since, 'utc').isoformat(),
    since_t: Math.floor(since),
    days: Math.floor(seconds / 86_400),
    time: `${Math.floor(seconds / 3600) % 24}:${Math.floor(seconds / 60) % 60}`,
    users: which('who') ? rowsOf(runTool(context, ['who', '-s']).stdout).length : undefined,
  };
}

function loadAverage(): Fields {
  const [one, five, fifteen] = fieldsOf(procText('loadavg')).map((text) => new Float(Number(text)));
  return { '1-min': one, '5-min': five, '15-min': fifteen };
}

function spaceAt(path: string): Dict {
  try {
    const { bsize, bavail, blocks } = statfsSync(path, { bigint: true });
    return dict({ available: int(bavail * bsize), total: int(blocks * bsize) });
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return dict({ available: null, total: null });
  }
}

function diskUsage(selectors: readonly string[]): Dict {
  const mounts = listMounts().filter(({ fstype }) => selectors.some((pattern) => fnmatch(fstype, pattern)));
  const paths = [...selectors.filter((selector) => selector.startsWith('/')), ...mounts.map(({ path }) => path)];
  return new Dict(paths.filter(exists).map((path) => [path, spaceAt(path)]));
}

function sessions(context: Context): Fields[] {
  // -f toggles the FROM column, which some builds show and others hide.
  const hasOrigin = toolOutput(context, ['w']).split('\n')[1]?.includes('FROM');
  return rowsOf(toolOutput(context, ['w', hasOrigin ? '-fh' : '-h'])).map(
    ([user, tty, login, idle, jcpu, pcpu, ...what]) => ({ idle, jcpu, login, pcpu, tty, user, what: what.join(' ') }),
  );
}

/** Each line of `ps -efHww`, with its fields. */
function processTable(context: Context): { line: string; user: string; pid: string; cmd: string }[] {
  const [, ...lines] = toolOutput(context, ['ps', '-efHww']).split('\n');
  return lines.map((line) => {
    const [user = '', pid = '', , , , , , ...command] = fieldsOf(line);
    return { line, user, pid, cmd: command.join(' ') };
  });
}

/** The parts of `status.all_status`, each of which is also a function. */
const REPORTS: Readonly<
  Record<string, readonly [doc: string, report: (context: Context) => Dict | Fields | Fields[]]>
> = {
  cpuinfo: ['Describes the processor.', cpuInfo],
  cpustats: ['Returns the processor time, interrupts and context switches since boot.', cpuStats],
  diskstats: ['Returns the I/O counters of each block device.', diskStats],
  loadavg: ['Returns the load averages over 1, 5 and 15 minutes.', loadAverage],
  meminfo: ["Returns the kernel's figures for memory.", memoryInfo],
  netdev: ['Returns the traffic counters of each network interface.', netDevices],
  netstats: ["Returns the kernel's extended TCP and IP counters.", netStats],
  uptime: ['Returns how long the host has been up, since when, and how many users are logged in.', uptime],
  vmstats: ["Returns the kernel's counters for virtual memory.", vmStats],
  w: ['Lists the users who are logged in, and what they are running.', sessions],
};

function customReport(context: Context): Dict {
  const report = new Dict();
  for (const [option, items] of context.call('config.dot_vals', ['status']) as Dict) {
    const name = str(option).replace(/\.[^.]*$/, '');
    const figures = name !== 'status.custom' && context.functions.get(name) ? context.call(name) : undefined;
    if (!(figures instanceof Dict)) continue;
    for (const item of sequenceItems(items) ?? []) report.set(item, figures.get(item) ?? 'UNKNOWN');
  }
  return report;
}

const functions = [
  ...Object.entries(REPORTS).map(([name, [doc, run]]) =>
    defineFunction({ name: `status.${name}`, doc, params: {}, run }),
  ),
  defineFunction({
    name: 'status.all_status',
    doc: "Returns the results of the module's main functions together.",
    params: {},
    run(context) {
      const parts = Object.entries(REPORTS).map(([name, [, report]]): [string, Value] => [
        name,
        toValue(report(context)),
      ]);
      return new Dict(parts.toSpliced(3, 0, ['diskusage', diskUsage(['*'])]));
    },
  }),
  defineFunction({
    name: 'status.custom',
    doc: 'Returns the figures that options such as `status.cpustats.custom: [cpu, ctxt]` select.',
    params: {},
    run: customReport,
  }),
  defineFunction({
    name: 'status.diskusage',
    doc: 'Returns the total and available bytes of every filesystem, or of those given by path or by a glob for their type.',
    params: { args: param.rest() },
    run: (_, { args }) => diskUsage(args.length > 0 ? args.map(str) : ['*']),
  }),
  defineFunction({
    name: 'status.nproc',
    doc: 'Returns how many processors this job may use.',
    params: {},
    run: () => availableParallelism(),
  }),
  defineFunction({
    name: 'status.procs',
    doc: 'Returns the user and command line of each process, by its id.',
    params: {},
    run: (context) => new Dict(processTable(context).map(({ pid, user, cmd }) => [pid, dict({ user, cmd })])),
  }),
  defineFunction({
    name: 'status.pid',
    doc: 'Returns the ids, one to a line, of the processes whose line in `ps` matches a regular expression.',
    params: { sig: param.text() },
    run: (context, { sig }) =>
      processTable(context)
        .filter(
          ({ line }) => !fieldsOf(line).slice(1, 3).includes(String(process.pid)) && compileRegex(sig).search(line),
        )
        .map(({ pid }) => pid)
        .join('\n'),
  }),
  defineFunction({
    name: 'status.version',
    doc: "Returns the kernel's version line.",
    params: {},
    run: () => procText('version').trim(),
  }),
  defineFunction({
    name: 'status.time',
    doc: 'Returns the local time in a strftime format.',
    params: { format: param.text('%A, %d. %B %Y %I:%M%p') },
    run: (_, { format }) => DateTime.now().strftime(format),
  }),
];

export const statusTopic: Subject = { functions: [...functions, ...linkFunctions] };
