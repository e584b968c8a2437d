// The use of processors, memory, disks and links, in the shapes that psutil gives.
import { statfsSync } from 'node:fs';
import { fieldsOf } from '@brine/grains';
import { sleepSync } from '@brine/host';
import { defineFunction, param } from '@brine/plugin';
import { DateTime, Dict, type Fields, Float, int, roundFloat, type Value } from '@brine/values';
import { defineFileFunction } from '../../file/define.ts';
import { exists } from '../../file/paths.ts';
import { toolOutput } from '../../service/tools.ts';
import { rowsOf } from '../config-files.ts';
import { listMountRows, unescapeField } from '../mount/table.ts';
import { procText } from '../status/counters.ts';
import { bootTime, TICKS_PER_SECOND } from './processes.ts';

const percentOf = (part: number, whole: number): Float =>
  new Float(whole > 0 ? roundFloat((part / whole) * 100, 1) : 0);
const sum = (figures: readonly number[]): number => figures.reduce((total, figure) => total + figure, 0);

const CPU_COLUMNS = ['user', 'nice', 'system', 'idle', 'iowait', 'irq', 'softirq', 'steal', 'guest', 'guest_nice'];

/** One row for each processor, or a single row for all. */
function cpuTicks(perCpu: boolean): number[][] {
  return rowsOf(procText('stat'))
    .filter(([label = '']) => (perCpu ? /^cpu\d/.test(label) : label === 'cpu'))
    .map((row) => row.slice(1).map(Number));
}

function busyPercent(before: number[], after: number[]): Float {
  // The time of guests is also counted as user time.
  const spent = after
    .slice(0, CPU_COLUMNS.indexOf('guest'))
    .map((ticks, index) => Math.max(0, ticks - (before[index] ?? 0)));
  return percentOf(sum(spent) - sum(spent.slice(3, 5)), sum(spent));
}

/** Reads /proc/meminfo, in bytes. */
function memory(): (label: string) => number {
  const sizes = new Map(rowsOf(procText('meminfo')).map(([label, size]) => [label, Number(size) * 1024]));
  return (label) => sizes.get(`${label}:`) ?? 0;
}

function virtualMemory(): Fields {
  const size = memory();
  const [total, available] = [size('MemTotal'), size('MemAvailable')];
  return {
    ...{ total, available, percent: percentOf(total - available, total), used: total - available },
    ...{ free: size('MemFree'), active: size('Active'), inactive: size('Inactive'), buffers: size('Buffers') },
    ...{ cached: size('Cached') + size('SReclaimable'), shared: size('Shmem'), slab: size('Slab') },
  };
}

function swapMemory(): Fields {
  const size = memory();
  const [total, free] = [size('SwapTotal'), size('SwapFree')];
  const [sin, sout] = ['in', 'out'].map(
    (way) => Number(new RegExp(`^pswp${way} (\\d+)`, 'm').exec(procText('vmstat'))?.[1] ?? 0) * 4096,
  );
  return { total, used: total - free, free, percent: percentOf(total - free, total), sin, sout };
}

function partitions(all: boolean): { device: string; mountpoint: string; fstype: string; opts: string }[] {
  const onDevices = ['zfs', ...rowsOf(procText('filesystems')).flatMap((row) => (row.length === 1 ? row : []))];
  return listMountRows()
    .map((row) => row.map(unescapeField))
    .map(([device = '', mountpoint = '', fstype = '', opts = '']) => ({
      device: device === 'none' ? '' : device,
      mountpoint,
      fstype,
      opts,
    }))
    .filter(({ device, fstype }) => all || (device !== '' && onDevices.includes(fstype)));
}

function diskUsage(path: string): Fields {
  const { bsize, blocks, bfree, bavail } = statfsSync(path, { bigint: true });
  const [used, free] = [(blocks - bfree) * bsize, bavail * bsize];
  return {
    total: int(blocks * bsize),
    used: int(used),
    free: int(free),
    percent: percentOf(Number(used), Number(used + free)),
  };
}

/** Sums the wanted columns of some rows. */
function totals(
  rows: string[][],
  columns: Readonly<Record<string, number>>,
  scale: (name: string) => bigint = () => 1n,
): Dict {
  const total = (name: string, column: number): Value =>
    int(rows.reduce((all, row) => all + BigInt(row[column] ?? 0), 0n) * scale(name));
  return new Dict(Object.entries(columns).map(([name, column]) => [name, total(name, column)]));
}

const LINK_COLUMNS = {
  bytes_sent: 9,
  bytes_recv: 1,
  packets_sent: 10,
  packets_recv: 2,
  errin: 3,
  errout: 11,
  dropin: 4,
  dropout: 12,
};
const DISK_COLUMNS = {
  read_count: 3,
  write_count: 7,
  read_bytes: 5,
  write_bytes: 9,
  read_time: 6,
  write_time: 10,
  read_merged_count: 4,
  write_merged_count: 8,
  busy_time: 12,
};
const SECTOR_BYTES = 512n;

const per_cpu = param.flag(false);
const all = param.flag(false);

export const resourceFunctions = [
  defineFunction({
    name: 'ps.cpu_percent',
    doc: 'Returns how busy the processors are during `interval` seconds: together, or each.',
    params: { interval: param.number(new Float(0.1)), per_cpu },
    run(_, args) {
      const before = cpuTicks(args.per_cpu);
      sleepSync(args.interval * 1000);
      const shares = cpuTicks(args.per_cpu).map((after, index) => busyPercent(before[index] ?? [], after));
      return args.per_cpu ? shares : (shares[0] ?? null);
    },
  }),
  defineFunction({
    name: 'ps.cpu_times',
    doc: 'Returns the seconds that the processors have spent in each mode: together, or each.',
    params: { per_cpu },
    run(_, args) {
      const times = cpuTicks(args.per_cpu).map(
        (row) => new Dict(CPU_COLUMNS.map((mode, index) => [mode, new Float((row[index] ?? 0) / TICKS_PER_SECOND)])),
      );
      return args.per_cpu ? times : (times[0] ?? null);
    },
  }),
  defineFunction({
    name: 'ps.num_cpus',
    doc: 'Returns the number of processors.',
    params: {},
    run: () => cpuTicks(true).length,
  }),
  defineFunction({
    name: 'ps.virtual_memory',
    doc: 'Returns the use of memory, in bytes.',
    params: {},
    run: virtualMemory,
  }),
  defineFunction({ name: 'ps.swap_memory', doc: 'Returns the use of swap, in bytes.', params: {}, run: swapMemory }),
  defineFunction({
    name: 'ps.total_physical_memory',
    doc: 'Returns the size of memory, in bytes.',
    params: {},
    run: () => memory()('MemTotal'),
  }),
  defineFunction({
    name: 'ps.boot_time',
    doc: 'Returns when the host started: in seconds since 1970, or in a strftime format.',
    params: { time_format: param.text(null) },
    run: (_, { time_format }) => (time_format ? DateTime.fromTimestamp(bootTime()).strftime(time_format) : bootTime()),
  }),
  defineFunction({
    name: 'ps.disk_partitions',
    doc: 'Lists the mounted filesystems that are on devices or, with `all`, every one.',
    params: { all },
    run: (_, args) => partitions(args.all),
  }),
  defineFileFunction({
    name: 'ps.disk_usage',
    doc: 'Returns the size and use, in bytes, of the filesystem that holds a path.',
    params: { path: param.text() },
    run: (_, { path }) => diskUsage(path),
  }),
  defineFileFunction({
    name: 'ps.disk_partition_usage',
    doc: 'Lists the same filesystems as `ps.disk_partitions`, with their size and use.',
    params: { all },
    run: (_, args) => partitions(args.all).map((partition) => ({ ...partition, ...diskUsage(partition.mountpoint) })),
  }),
  defineFunction({
    name: 'ps.network_io_counters',
    doc: 'Returns the traffic of all interfaces together, or of one. It is False for an unknown interface.',
    params: { interface: param.text(null) },
    run(_, { interface: name }) {
      const rows = rowsOf(procText('net/dev').replaceAll(':', ' '))
        .slice(2)
        .filter((row) => !name || row[0] === name);
      return rows.length > 0 && totals(rows, LINK_COLUMNS);
    },
  }),
  defineFunction({
    name: 'ps.disk_io_counters',
    doc: 'Returns the I/O of all disks together, or of one device. It is False for an unknown device.',
    params: { device: param.text(null) },
    run(_, { device }) {
      // Partitions would count twice.
      const isWanted = ([, , name = '']: string[]): boolean =>
        device ? name === device : exists(`/sys/block/${name.replaceAll('/', '!')}`);
      const rows = rowsOf(procText('diskstats')).filter(isWanted);
      return rows.length > 0 && totals(rows, DISK_COLUMNS, (name) => (name.endsWith('_bytes') ? SECTOR_BYTES : 1n));
    },
  }),
  defineFunction({
    name: 'ps.get_users',
    doc: 'Lists the login sessions, with the minute at which each began.',
    params: {},
    run: (context) =>
      toolOutput(context, ['who', '-u'], { env: { LC_ALL: 'C.UTF-8' } })
        .split('\n')
        .filter(Boolean)
        .map((line) => {
          const [name, terminal, day, time, , pid, host = ''] = fieldsOf(line);
          const started = new Float(Date.parse(`${day}T${time}`) / 1000);
          return { name, terminal, host: host.replace(/^\(|\)$/g, ''), started, pid: Number(pid) };
        }),
  }),
];
