import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { UserError } from '@brine/host';

/** One SLS of one formula, with one pillar. Paths are absolute. */
export interface Case {
  readonly formula: string;
  /** One name, or several with commas between them. */
  readonly sls: string;
  /** A pillar file, or a pillar tree with its top file. */
  readonly pillar: string | undefined;
  /** A YAML mapping to set over the host's grains. */
  readonly grains: string;
  /** A shell command that must succeed once the SLS is applied. */
  readonly probe: string | undefined;
}

const NOT_STATES = /^(\.|(tests?|docs?|pillar|metadata)\/|top\.sls$|pillar[._-])/;

/** Every SLS of every formula in `folder`, with the formula's pillar.example if it has one. */
export function findCases(folder: string, grains: string): Case[] {
  const formulas = readdirSync(folder, { withFileTypes: true }).filter((entry) => !entry.isFile());
  return formulas.flatMap(({ name }) => {
    const formula = resolve(folder, name);
    const example = join(formula, 'pillar.example');
    const pillar = existsSync(example) ? example : undefined;
    return slsNames(formula).map((sls) => ({ formula, sls, pillar, grains, probe: undefined }));
  });
}

function slsNames(formula: string): string[] {
  const paths = readdirSync(formula, { recursive: true, encoding: 'utf8' });
  const states = paths.filter((path) => /^[^.]+\.sls$/.test(path) && !NOT_STATES.test(path));
  return [...new Set(states.map((path) => path.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.')))].sort();
}

/** The rows of a tab-separated file whose first line names the columns. */
export function readCases(table: string, folder: string, grains: string): Case[] {
  const [header = '', ...rows] = new TextDecoder().decode(readFileSync(table)).split(/\r\n?|\n/);
  const columns = header.split('\t').map((name) => name.trim().toLowerCase());
  return rows.flatMap((row, index) => {
    if (row.trim() === '') return [];
    const cells = row.split('\t').map((text) => text.trim());
    const cell = (name: string): string | undefined => cells[columns.indexOf(name)]?.replace(/^-$/, '') || undefined;
    const fault = (cause: string) => new UserError(`${table}:${index + 2}: ${cause}`);
    const [repo, sls, pillarName] = ['repo', 'sls', 'pillar'].map(cell);
    if (!repo || !sls) throw fault('a row needs the columns repo and sls');
    const formula = [repo, basename(repo)].map((name) => resolve(folder, name)).find(existsSync);
    if (!formula) throw fault(`${folder} has no ${basename(repo)}`);
    const pillar = pillarName && [formula, dirname(table)].map((from) => resolve(from, pillarName)).find(existsSync);
    if (pillarName && !pillar) throw fault(`${pillarName} is neither in the formula nor beside this table`);
    return [{ formula, sls, pillar, grains: cell('grains') ?? grains, probe: cell('probe') }];
  });
}

export function labelOf({ formula, sls, pillar, grains }: Case): string {
  const details = [pillar && basename(pillar), grains !== '{}' && grains].filter(Boolean);
  return `${basename(formula)} ${sls}${details.length > 0 ? ` (${details.join(', ')})` : ''}`;
}

/** Cases that one minion can compile in turn. */
export function inBatches(cases: readonly Case[]): Case[][] {
  const batches = new Map<string, Case[]>();
  for (const each of cases) {
    const key = JSON.stringify([each.formula, each.pillar, each.grains]);
    batches.set(key, [...(batches.get(key) ?? []), each]);
  }
  return [...batches.values()];
}
