import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';

/** A package may import only from rows before its own. See docs/architecture.md. */
const ROWS = [
  ['values', 'crypto', 'host'],
  ['transport', 'events', 'store', 'plugin', 'match', 'yaml', 'jinja'],
  ['render', 'fileserver', 'grains', 'beacons', 'returners', 'config', 'python', 'schedule'],
  ['state', 'pillar', 'reactor', 'client'],
  ['library', 'runner'],
  ['runtime'],
  ['master', 'minion', 'api'],
  ['cli'],
];

const rowOf = (name: string): number => ROWS.findIndex((row) => row.includes(name));

const SPECIFIER = /(?:\bfrom|\bimport|\brequire)\s*\(?\s*'([^']+)'/g;

function fault(packageFolder: string, name: string, file: string, specifier: string): string | undefined {
  if (specifier.startsWith('.')) {
    const path = resolve(dirname(file), specifier);
    // The release's version is written once, in the root's manifest.
    const inside = path.startsWith(packageFolder + sep) || path === resolve(packageFolder, '../../package.json');
    return inside ? undefined : 'reaches outside its package';
  }
  const [scope, target = '', ...deeper] = specifier.split('/');
  if (scope !== '@brine') return undefined;
  if (deeper.length > 0) return "bypasses the package's entry point";
  return rowOf(target) >= 0 && rowOf(target) < rowOf(name) ? undefined : `is not in a row below ${name}`;
}

function faultsIn(packages: string, name: string): string[] {
  if (rowOf(name) < 0) return [`packages/${name} is in no row`];
  const folder = join(packages, name);
  const files = readdirSync(join(folder, 'src'), { recursive: true, encoding: 'utf8' });
  return files
    .filter((file) => file.endsWith('.ts'))
    .map((file) => join(folder, 'src', file))
    .flatMap((file) =>
      [...readFileSync(file, 'utf8').matchAll(SPECIFIER)].flatMap(([, specifier = '']) => {
        const problem = fault(folder, name, file, specifier);
        return problem ? [`${relative(dirname(packages), file)}: '${specifier}' ${problem}`] : [];
      }),
    );
}

const packages = resolve(process.argv[2] ?? join(__dirname, '../packages'));
const faults = readdirSync(packages).flatMap((name) => faultsIn(packages, name));
for (const line of faults) console.error(line);
process.exitCode = faults.length > 0 ? 1 : 0;
