import { CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { Dict, dict, type Fields, type Value } from '@brine/values';
import { runTool } from '../../service/tools.ts';

interface Row {
  readonly filesystem: string;
  readonly total: string;
  readonly used: string;
  readonly free: string;
  readonly percent: string;
}

/** By mount point. Both the device's name and the mount point may hold spaces. */
function df(context: Context, flags: string, caller: string, describe: (row: Row) => Value): Dict {
  if (/[^aBhHiklPtTxv]/.test(flags)) throw new CommandError(`Invalid flag passed to ${caller}`);
  // It fails if one filesystem is out of reach, but still lists the rest.
  const { stdout, stderr } = runTool(context, ['df', `-P${flags}`]);
  if (stdout === '' && stderr !== '') throw new CommandError(stderr);
  const rows = stdout.matchAll(/^(.+?) +([\d-]\S*) +([\d-]\S*) +([\d-]\S*) +(\d+%|-) +(\/.*)$/gm);
  return new Dict(
    [...rows].map(([, filesystem = '', total = '', used = '', free = '', percent = '', path = '']) => [
      path,
      describe({ filesystem, total, used, free, percent }),
    ]),
  );
}

function tableFunction(name: string, doc: string, flags: string, describe: (row: Row) => Fields) {
  return defineFunction({
    name,
    doc: `${doc} \`args\` holds further one-letter options of df.`,
    params: { args: param.text(null) },
    run: (context, { args }) => df(context, flags + (args ?? ''), name, (row) => dict(describe(row))),
  });
}

export const diskUsageFunctions = [
  tableFunction('disk.usage', 'Returns the size and use of each mounted filesystem.', '', (row) => ({
    filesystem: row.filesystem,
    '1K-blocks': row.total,
    used: row.used,
    available: row.free,
    capacity: row.percent,
  })),
  tableFunction('disk.inodeusage', 'Returns the use of inodes on each mounted filesystem.', 'i', (row) => ({
    inodes: row.total,
    used: row.used,
    free: row.free,
    use: row.percent,
    filesystem: row.filesystem,
  })),
  defineFunction({
    name: 'disk.percent',
    doc: 'Returns how full each mounted filesystem is, or the one at the mount point `args`.',
    params: { args: param.text(null) },
    run(context, { args }) {
      const all = df(context, '', 'disk.percent', (row) => row.percent);
      return args ? (all.get(args) ?? {}) : all;
    },
  }),
];
