import { type Stats, statSync } from 'node:fs';
import { statIfExists } from '@brine/host';
import {
  type Args,
  CommandError,
  type Context,
  failed,
  InvocationError,
  param,
  reporting,
  succeeded,
} from '@brine/plugin';
import { Tuple, truthy } from '@brine/values';
import {
  type Access,
  accessChanges,
  accessOf,
  accountParam,
  applyAccess,
  makeDirectories,
  modeParam,
  requireAccounts,
} from '../access.ts';
import { defineFileFunction, defineFileState, pathParam } from '../define.ts';
import { dirName, isTaken } from '../paths.ts';
import { runReported } from '../programs.ts';

interface NodeType {
  readonly letter: string;
  readonly label: string;
  matches(stats: Stats): boolean;
}

const CHARACTER: NodeType = { letter: 'c', label: 'Character device', matches: (stats) => stats.isCharacterDevice() };
const BLOCK: NodeType = { letter: 'b', label: 'Block device', matches: (stats) => stats.isBlockDevice() };
const FIFO: NodeType = { letter: 'p', label: 'Fifo pipe', matches: (stats) => stats.isFIFO() };

function typeLettered(letter: string, ending: string): NodeType {
  const type = [CHARACTER, BLOCK, FIFO].find((each) => each.letter === letter);
  if (type) return type;
  throw new InvocationError(
    `Node type unavailable: '${letter}'. Available node types are character ('c'), block ('b'), and pipe ('p')${ending}`,
  );
}

const ownerParams = { user: accountParam(null), group: accountParam(null) };
const nodeParams = {
  name: pathParam,
  ntype: param.text(),
  major: param.integer(0),
  minor: param.integer(0),
  ...ownerParams,
  mode: modeParam('0600'),
};
type Node = Omit<Args<typeof nodeParams>, 'ntype'>;

/** Linux spreads each number over two fields. */
function deviceNumbers(path: string): [major: number, minor: number] {
  const { rdev } = statSync(path, { bigint: true });
  return [
    Number(((rdev >> 8n) & 0xfffn) | ((rdev >> 32n) & ~0xfffn)),
    Number((rdev & 0xffn) | ((rdev >> 12n) & 0xffffff00n)),
  ];
}

function createNode(type: NodeType, { name, major, minor }: Node, access: Access): void {
  requireAccounts(access);
  const numbers = type === FIFO ? [] : [String(major), String(minor)];
  const { retcode, stderr } = runReported('mknod', ['-m', '0600', '--', name, type.letter, ...numbers]);
  if (retcode !== 0) throw new CommandError(stderr);
  applyAccess(name, access);
}

const created = (type: NodeType, name: string) => ({ new: `${type.label} ${name} created.` });

function makeNode(context: Context, type: NodeType, node: Node) {
  const { name } = node;
  if (isTaken(name))
    return { name, changes: {}, comment: `File ${name} exists and cannot be overwritten`, result: false };
  const isDry = truthy(context.opts.get('test'));
  if (!isDry) createNode(type, node, accessOf(node));
  return { name, changes: created(type, name), comment: '', result: isDry ? null : true };
}

function deviceFunction(suffix: string, type: NodeType) {
  return defineFileFunction({
    name: `file.mknod_${suffix}`,
    doc: `Creates a ${type.label.toLowerCase()}.`,
    params: {
      name: pathParam,
      major: param.integer(),
      minor: param.integer(),
      ...ownerParams,
      mode: modeParam('0660'),
    },
    run: (context, args) => makeNode(context, type, args),
  });
}

function isOfType(path: string, type: NodeType): boolean {
  const stats = statIfExists(path);
  return stats !== undefined && type.matches(stats);
}

export const nodeFunctions = [
  deviceFunction('chrdev', CHARACTER),
  deviceFunction('blkdev', BLOCK),
  ...Object.entries({ chrdev: CHARACTER, blkdev: BLOCK, fifo: FIFO }).map(([suffix, type]) =>
    defineFileFunction({
      name: `file.is_${suffix}`,
      doc: `Whether a path is a ${type.label.toLowerCase()}.`,
      params: { name: pathParam },
      run: (_, { name }) => isOfType(name, type),
    }),
  ),
  defineFileFunction({
    name: 'file.mknod_fifo',
    doc: 'Creates a named pipe.',
    params: { name: pathParam, ...ownerParams, mode: modeParam('0660') },
    run: (context, args) => makeNode(context, FIFO, { ...args, major: 0, minor: 0 }),
  }),
  defineFileFunction({
    name: 'file.mknod',
    doc: 'Creates a character device (`c`), a block device (`b`) or a named pipe (`p`), and the folders above it.',
    params: nodeParams,
    run(context, args) {
      const type = typeLettered(args.ntype, '.');
      if (!truthy(context.opts.get('test'))) makeDirectories(dirName(args.name), accessOf({ ...args, mode: null }));
      return makeNode(context, type, args);
    },
  }),
  defineFileFunction({
    name: 'file.get_devmm',
    doc: 'The major and minor numbers of a device, or two zeros for anything else.',
    params: { name: pathParam },
    run: (_, { name }) => new Tuple(isOfType(name, CHARACTER) || isOfType(name, BLOCK) ? deviceNumbers(name) : [0, 0]),
  }),
];

export const mknodState = defineFileState({
  name: 'file.mknod',
  doc: 'Keeps a character device (`c`), a block device (`b`) or a named pipe (`p`). It never replaces what is there.',
  params: nodeParams,
  plan(_, args) {
    const { name } = args;
    const [type, access, stats] = [typeLettered(args.ntype, ''), accessOf(args), statIfExists(name)];
    if (!stats) {
      const apply = () => {
        makeDirectories(dirName(name), { ...access, mode: null });
        createNode(type, args, access);
        return succeeded('', created(type, name));
      };
      return { comment: `${type.label} ${name} is set to be created`, foresee: reporting(created(type, name)), apply };
    }
    if (!type.matches(stats))
      return failed(`File ${name} exists and is not a ${type.label.toLowerCase()}. Refusing to continue`);
    const numbers = deviceNumbers(name).join('/');
    if (type !== FIFO && numbers !== `${args.major}/${args.minor}`) {
      return failed(`${type.label} ${name} exists and has a different major/minor ${numbers}. Refusing to continue`);
    }
    const changes = accessChanges(stats, access);
    if (changes.size === 0) return succeeded(`${type.label} ${name} is in the correct state`);
    return { comment: '', changes, apply: () => succeeded('', applyAccess(name, access)) };
  },
});
