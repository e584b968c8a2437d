// Runs Brine and real Salt on a folder of formulas, and reports where they differ. See docs/comparing.md.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UserError } from '@brine/host';
import { Command } from 'commander';
import { type Case, findCases, inBatches, labelOf, readCases } from './compare/cases.ts';
import { checkCases } from './compare/check.ts';
import { takeSnapshot } from './compare/files.ts';
import { judge, type Observe, type Verdict } from './compare/judge.ts';
import { Roots } from './compare/roots.ts';

interface Options {
  readonly cases?: string;
  readonly only: string;
  readonly grains: string;
  readonly apply?: true;
  readonly check?: true;
  readonly prepare?: string;
  readonly cache?: string;
  readonly verbose?: true;
}

const CACHE_FORMAT = 1;
const SHOWN = { subjects: 4, lines: 16, columns: 200 };

/** Keeps Salt's answers, which are slow to get, for as long as the inputs stay the same. */
function cached(observe: Observe, folder: string, { apply, prepare }: Options): Observe {
  mkdirSync(folder, { recursive: true });
  return async (side, release, cases, attempt) => {
    if (side === 'Brine') return observe(side, release, cases, attempt);
    const { formula, pillar } = cases[0] as Case;
    const files = [takeSnapshot(formula), ...[pillar, prepare].map(contentOf)];
    const inputs = JSON.stringify([CACHE_FORMAT, release, attempt, apply, cases, files]);
    const path = join(folder, createHash('sha256').update(inputs).digest('hex'));
    if (!existsSync(path)) writeFileSync(path, JSON.stringify(await observe(side, release, cases, attempt)));
    return JSON.parse(readFileSync(path, 'utf8'));
  };
}

function contentOf(path: string | undefined): unknown {
  return path && (existsSync(`${path}/.`) ? takeSnapshot(path) : readFileSync(path, 'utf8'));
}

function printBlock(title: string, lines: readonly string[], verbose: boolean): void {
  const shown = verbose ? lines : lines.slice(0, SHOWN.lines).map((line) => line.slice(0, SHOWN.columns));
  console.log([`  ${title}`, ...shown].join('\n    '));
}

function printVerdict({ case: subject, release, reference, differences }: Verdict, verbose: boolean): void {
  const word = release ? `${differences.length > 0 ? 'DIFFERS from' : 'matches'} ${release}` : 'no reference';
  const faults = Object.entries(reference.error ? { 'the SLS': reference.error } : reference.faults);
  const note = release && faults.length > 0 ? `, with ${faults.length} faults in Salt` : '';
  console.log(`${word}: ${labelOf(subject)}${note}`);
  const shown = verbose ? differences : differences.slice(0, SHOWN.subjects);
  for (const { subject, lines } of shown) printBlock(subject, lines, verbose);
  if (shown.length < differences.length) console.log(`  and ${differences.length - shown.length} more`);
  if (verbose) for (const [part, fault] of faults) printBlock(`in Salt, ${part}`, fault.trim().split('\n'), false);
}

function printSummary(verdicts: readonly Verdict[]): void {
  const judged = verdicts.filter(({ release }) => release);
  const matching = judged.filter(({ differences }) => differences.length === 0);
  const older = judged.filter(({ release }) => release === '3006');
  const count = (kind: string): number =>
    matching.flatMap(({ reference }) =>
      Object.keys(reference.parts).filter((part) => part.startsWith(kind) && !(part in reference.faults)),
    ).length;
  const contents = ['template', 'first run', 'file'].filter(count).map((kind) => `${count(kind)} ${NOUNS[kind]}`);
  console.log(`\n${matching.length} of ${judged.length} cases match${contents.map((each) => `, ${each}`).join('')}.`);
  console.log(`${older.length} have 3006 as the reference; ${verdicts.length - judged.length} more have none.`);
  if (judged.length === 0 || matching.length < judged.length) process.exitCode = 1;
}

const NOUNS: Record<string, string> = { template: 'rendered files', 'first run': 'states', file: 'changed paths' };

async function compare(folder: string, options: Options): Promise<void> {
  const all = options.cases ? readCases(options.cases, folder, options.grains) : findCases(folder, options.grains);
  const cases = all.filter((each) => new RegExp(options.only).test(labelOf(each)));
  if (cases.length === 0) throw new UserError(`There is no case to compare in ${folder}`);
  if (options.check) return checkCases(cases, options.verbose === true);
  const roots = new Roots(options.apply ? 'apply' : 'compile');
  try {
    if (options.prepare) roots.prepare(resolve(options.prepare));
    const live: Observe = (side, release, batch) => roots.observe(side, release, batch);
    const observe = options.cache ? cached(live, options.cache, options) : live;
    const verdicts: Verdict[] = [];
    for (const batch of options.apply ? cases.map((each) => [each]) : inBatches(cases)) {
      for (const verdict of await judge(observe, batch, ['3008', '3006'])) {
        printVerdict(verdict, options.verbose === true);
        verdicts.push(verdict);
      }
    }
    printSummary(verdicts);
  } finally {
    roots.close();
  }
}

new Command('npm run compare --')
  .argument('<folder>', 'holds one folder for each formula')
  .option('--cases <file>', 'a table of cases, in place of every SLS with pillar.example')
  .option('--only <regex>', 'only the cases whose label matches', '')
  .option('--grains <yaml>', "a mapping to set over the host's grains", '{}')
  .option('--apply', 'apply each case twice, and compare the results and the files')
  .option('--check', 'run state.check on each case, in place of a comparison')
  .option('--prepare <script>', 'a shell script whose changes every root starts with')
  .option('--cache <folder>', "keep Salt's answers here, and use them again")
  .option('--verbose', 'print whole diffs, and what fails in Salt')
  .action(compare)
  .parseAsync()
  .catch((error) => {
    console.error(error instanceof UserError || error.syscall ? error.message : error);
    process.exitCode = 2;
  });
