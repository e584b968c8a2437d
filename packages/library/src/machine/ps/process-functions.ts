import { errorCode, sleepSync } from '@brine/host';
import { CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { compileRegex, Dict, type Literal, Tuple, toValue } from '@brine/values';
import { operand, runTool, toolOutput } from '../../service/tools.ts';
import { combinedOutput, needs } from '../tools.ts';
import { listPids, listProcesses, Process } from './processes.ts';

/** psutil gives these as named tuples. */
const tupleOf = (items: readonly (Literal | undefined)[]): Tuple =>
  new Tuple(items.map((item) => toValue(item ?? null)));

const PROPERTIES = new Map<string, (process: Process) => Literal>([
  ['pid', (process) => process.pid],
  ['ppid', (process) => process.ppid],
  ['name', (process) => process.name],
  ['exe', (process) => process.link('exe')],
  ['cwd', (process) => process.link('cwd')],
  ['cmdline', (process) => process.cmdline],
  ['status', (process) => process.status],
  ['username', (process) => process.username],
  ['uids', (process) => tupleOf(process.ids('Uid'))],
  ['gids', (process) => tupleOf(process.ids('Gid'))],
  ['nice', (process) => process.nice],
  ['num_threads', (process) => process.threadCount],
  ['create_time', (process) => process.createTime],
  ['cpu_times', (process) => tupleOf(Object.values(process.cpuTimes))],
  ['memory_info', (process) => tupleOf(Object.values(process.memory))],
]);

function signalProcess(pid: number, signal: number): boolean {
  // Zero and negative ids would reach whole groups.
  if (pid <= 0) throw new InvocationError(`pid must be a positive integer (got ${pid})`);
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (errorCode(error) === 'ESRCH') return false;
    throw errorCode(error) === 'EPERM' ? new CommandError(`Not allowed to signal process ${pid}`) : error;
  }
}

function findPids(
  isMatch: (text: string) => boolean,
  { user, full }: { user: string | null; full: boolean },
): number[] {
  return listProcesses()
    .filter(
      (found) => isMatch(full ? found.cmdline.join(' ') : found.name) && (user === null || found.username === user),
    )
    .map(({ pid }) => pid);
}

function linesOf(context: Context, words: readonly string[], isMatch: (line: string) => unknown): string[] {
  return toolOutput(context, words).split('\n').filter(isMatch);
}

const user = param.text(null);
const signal = param.integer(15);
const full = param.flag(false);

export const processFunctions = [
  defineFunction({
    name: 'ps.get_pid_list',
    doc: 'Lists the ids of all processes.',
    params: {},
    run: listPids,
  }),
  defineFunction({
    name: 'ps.proc_info',
    doc: `Describes a process. \`attrs\` selects from: ${[...PROPERTIES.keys()].join(', ')}.`,
    params: { pid: param.integer(), attrs: param.texts(null) },
    run(_, { pid, attrs }) {
      const found = Process.find(pid);
      if (!found) throw new CommandError(`process PID not found (pid=${pid})`);
      const describe = (name: string): Literal => {
        const read = PROPERTIES.get(name);
        if (!read) throw new InvocationError(`The attribute '${name}' is not supported`);
        return read(found);
      };
      return new Dict((attrs ?? [...PROPERTIES.keys()]).map((name) => [name, toValue(describe(name))]));
    },
  }),
  defineFunction({
    name: 'ps.top',
    doc: 'Describes the processes that use the most processor time during `interval` seconds.',
    params: { num_processes: param.integer(5), interval: param.number(3) },
    run(_, { num_processes, interval }) {
      const before = new Map(listProcesses().map(({ pid, busyTicks }) => [pid, busyTicks]));
      sleepSync(interval * 1000);
      const used = ({ pid, busyTicks }: Process): number => busyTicks - (before.get(pid) ?? 0);
      return listProcesses()
        .sort((a, b) => used(b) - used(a))
        .slice(0, num_processes)
        .map(({ cmdline, name, username, status, pid, createTime, cpuTimes, memory }) => ({
          cmd: cmdline.length > 0 ? cmdline : name,
          ...{ user: username, status, pid, create_time: createTime, cpu: cpuTimes, mem: memory },
        }));
    },
  }),
  defineFunction({
    name: 'ps.status',
    doc: 'Lists the processes in a state such as `running`, `sleeping`, `stopped` or `zombie`.',
    params: { status: param.text() },
    run(_, { status }) {
      if (!status) throw new InvocationError('Filter is required for ps.status');
      return listProcesses().flatMap((found) => (found.status === status ? { pid: found.pid, name: found.name } : []));
    },
  }),
  defineFunction({
    name: 'ps.pgrep',
    doc: 'Lists the ids of the processes whose name or, with `full`, command line holds a text. It is None if there are none.',
    params: { pattern: param.text(), user, full, pattern_is_regex: param.flag(false) },
    run(_, args) {
      const regex = args.pattern_is_regex ? compileRegex(args.pattern) : undefined;
      const pids = findPids((text) => (regex ? regex.search(text) !== undefined : text.includes(args.pattern)), args);
      return pids.length > 0 ? pids : null;
    },
  }),
  defineFunction({
    name: 'ps.kill_pid',
    doc: 'Sends a signal to a process. It is False if there is no such process.',
    params: { pid: param.integer(), signal },
    run: (_, args) => signalProcess(args.pid, args.signal),
  }),
  defineFunction({
    name: 'ps.pkill',
    doc: 'Sends a signal to every other process whose name or, with `full`, command line holds a text.',
    params: { pattern: param.text(), user, signal, full },
    run(_, args) {
      if (args.pattern === '' && args.user === null)
        throw new InvocationError('An empty pattern would match every process');
      const killed = findPids((text) => text.includes(args.pattern), args).filter(
        (pid) => pid !== process.pid && signalProcess(pid, args.signal),
      );
      return killed.length > 0 ? { killed } : null;
    },
  }),
  defineFunction({
    name: 'ps.psaux',
    doc: 'Returns the pattern, the lines of `ps aux` that match it, and their number.',
    params: { name: param.text() },
    run(context, { name }) {
      const lines = linesOf(
        context,
        ['ps', 'auxww'],
        (line) => compileRegex(name).search(line) && !/salt.+ps.psaux./.test(line),
      );
      return [name, lines, `${lines.length} occurrence(s).`];
    },
  }),
  defineFunction({
    name: 'ps.lsof',
    doc: "Returns the name, and lsof's list of the files that processes of that name have open.",
    params: { name: param.text() },
    run: (context, { name }) => [name, combinedOutput(runTool(context, ['lsof', '-c', operand(name)]))],
  }),
  ...Object.entries({ netstat: '-nap', ss: '-neap' }).map(([tool, flags]) =>
    defineFunction({
      name: `ps.${tool}`,
      doc: `Returns the name, and the lines of \`${tool} ${flags}\` that hold it.`,
      params: { name: param.text() },
      unavailable: needs(tool),
      run: (context, { name }) => [name, linesOf(context, [tool, flags], (line) => line.includes(name))],
    }),
  ),
];
