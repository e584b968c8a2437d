// The kernel's figures from /proc, in the shapes of Salt's `status` module.
import { fieldsOf } from '@brine/grains';
import { readTextIfExists } from '@brine/host';
import { Dict, dict, int, type Value } from '@brine/values';
import { rowsOf } from '../config-files.ts';

export const procText = (name: string): string => readTextIfExists(`/proc/${name}`) ?? '';

/** Counters have 64 bits. */
export function toNumber(text = ''): Value {
  return /^-?\d+$/.test(text) ? int(BigInt(text)) : text;
}

/** Pairs names, separated by white space, with figures. */
export function named(names: string, figures: readonly string[]): Dict {
  return new Dict(fieldsOf(names).map((name, index) => [name, toNumber(figures[index])]));
}

const byKey = (fields: Dict): Dict => new Dict([...fields].sort(([a], [b]) => (String(a) < String(b) ? -1 : 1)));

export function cpuStats(): Dict {
  const describe = (label: string, figures: string[]): Value => {
    const [total = null, ...each] = figures.map(toNumber);
    if (label === 'cpu') return byKey(named('user nice system idle iowait irq softirq steal', figures));
    if (label === 'intr') return dict({ total, irqs: each });
    return label === 'softirq' ? dict({ total, softirqs: each }) : total;
  };
  return new Dict(rowsOf(procText('stat')).map(([label = '', ...figures]) => [label, describe(label, figures)]));
}

export function memoryInfo(): Dict {
  return new Dict(
    rowsOf(procText('meminfo')).map(([label = '', value, unit]) => [label.replace(':', ''), dict({ value, unit })]),
  );
}

/** Of the last processor. */
export function cpuInfo(): Dict {
  const lines = [...procText('cpuinfo').matchAll(/^([^:\n]+):(.*)$/gm)];
  return new Dict(
    lines.map(([, label = '', text = '']) => [label.trim(), label.trim() === 'flags' ? fieldsOf(text) : text.trim()]),
  );
}

const DISK_COLUMNS = `major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed
  writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io`;

export function diskStats(): Dict {
  return new Dict(rowsOf(procText('diskstats')).map((row) => [row[2] ?? '', named(DISK_COLUMNS, row)]));
}

export function vmStats(): Dict {
  return new Dict(rowsOf(procText('vmstat')).map(([label = '', figure]) => [label, toNumber(figure)]));
}

/** The file alternates lines of names with lines of figures. */
export function netStats(): Dict {
  const rows = rowsOf(procText('net/netstat'));
  return new Dict(
    rows.flatMap(([label = '', ...names], index) =>
      index % 2 === 0
        ? [[label.replace(':', ''), named(names.join(' '), rows[index + 1]?.slice(1) ?? [])] as const]
        : [],
    ),
  );
}

const LINK_COLUMNS = `rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
  tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`;

export function netDevices(): Dict {
  const lines = [...procText('net/dev').matchAll(/^\s*(\S+):(.*)$/gm)];
  return new Dict(
    lines.map(([, name = '', figures = '']) => [
      name,
      byKey(named(LINK_COLUMNS, fieldsOf(figures)).set('iface', name)),
    ]),
  );
}
