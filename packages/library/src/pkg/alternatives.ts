// The links that choose among programs with the same job.
import { readlinkSync } from 'node:fs';
import { type RunResult, readTextIfExists } from '@brine/host';
import { CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { splitLines } from '@brine/values';
import { isDirectory, isLink } from '../file/paths.ts';
import { operand, runTool } from '../service/tools.ts';

const LINKS = '/etc/alternatives';
/** Where Debian, Red Hat and SUSE keep each group. The second line is its link. */
const RECORDS = ['/var/lib/dpkg/alternatives', '/var/lib/alternatives', '/var/lib/rpm/alternatives'];

export function unavailable(): string | undefined {
  return isDirectory(LINKS) ? undefined : `${LINKS} does not exist`;
}

function groupName(name: string): string {
  if (name.includes('/')) throw new CommandError(`Invalid name '${name}': it must not hold a slash`);
  return name;
}

export function runAlternatives(context: Context, verb: string, words: string[], priority?: number): RunResult {
  const program = context.grains.get('os_family') === 'RedHat' ? 'alternatives' : 'update-alternatives';
  return runTool(context, [
    program,
    `--${verb}`,
    ...words.map(operand),
    ...(priority === undefined ? [] : [`${priority}`]),
  ]);
}

export function answerOf({ status, stdout, stderr }: RunResult): string {
  return (status !== 0 && stderr) || stdout;
}

export function currentChoice(name: string): string | false {
  const path = `${LINKS}/${groupName(name)}`;
  return isLink(path) && readlinkSync(path);
}

export function isRegistered(context: Context, name: string, path: string): boolean {
  return splitLines(runAlternatives(context, 'display', [name]).stdout).some((line) => line.startsWith(`${path} - `));
}

const name = param.text();
const path = param.text();

export const alternativesFunctions = [
  defineFunction({
    name: 'alternatives.display',
    doc: "Gives the tool's own description of a group.",
    unavailable,
    params: { name },
    run: (context, args) => answerOf(runAlternatives(context, 'display', [args.name])),
  }),
  defineFunction({
    name: 'alternatives.show_link',
    doc: "Gives the path of a group's link, or False.",
    unavailable,
    params: { name },
    run(_context, args) {
      const record = RECORDS.map((folder) => readTextIfExists(`${folder}/${groupName(args.name)}`)).find(Boolean);
      return splitLines(record ?? '')[1] ?? false;
    },
  }),
  defineFunction({
    name: 'alternatives.show_current',
    doc: 'Gives the path that a group leads to, or False.',
    unavailable,
    params: { name },
    run: (_context, args) => currentChoice(args.name),
  }),
  defineFunction({
    name: 'alternatives.check_exists',
    doc: "Tells whether a path is one of a group's choices.",
    unavailable,
    params: { name, path },
    run: (context, args) => isRegistered(context, args.name, args.path),
  }),
  defineFunction({
    name: 'alternatives.check_installed',
    doc: 'Tells whether a group leads to this path.',
    unavailable,
    params: { name, path },
    run: (_context, args) => currentChoice(args.name) === args.path,
  }),
  defineFunction({
    name: 'alternatives.install',
    doc: "Adds a choice to a group, and gives the tool's output.",
    unavailable,
    params: { name, link: param.text(), path, priority: param.integer() },
    run: (context, args) =>
      answerOf(runAlternatives(context, 'install', [args.link, args.name, args.path], args.priority)),
  }),
  defineFunction({
    name: 'alternatives.auto',
    doc: "Lets a group follow its choice of highest priority, and gives the tool's output.",
    unavailable,
    params: { name },
    run: (context, args) => answerOf(runAlternatives(context, 'auto', [args.name])),
  }),
  ...Object.entries({ remove: 'Takes a choice out of a group', set: 'Fixes a group on one choice' }).map(
    ([verb, doc]) =>
      defineFunction({
        name: `alternatives.${verb}`,
        doc: `${doc}, and gives the tool's output.`,
        unavailable,
        params: { name, path },
        run: (context, args) => answerOf(runAlternatives(context, verb, [args.name, args.path])),
      }),
  ),
];
