import { cpus } from 'node:os';
import { checkRows } from './check.ts';
import { clusterRows } from './cluster.ts';
import { knownMinionRows } from './cluster-memory.ts';
import { compileRows } from './compile.ts';
import { fleetRows } from './fleet.ts';
import { masterRows } from './master.ts';
import { TABLE_HEAD, tableRow } from './measure.ts';
import { pillarRows } from './pillar.ts';
import { presenceRows } from './presence.ts';
import { pythonRows } from './python.ts';
import { reactorRows } from './reactor.ts';
import { restartRows } from './restart.ts';
import { scaleRows } from './scale.ts';
import { stateRows } from './states.ts';

// `npm run bench [-- PART...]`: Brine beside Salt 3008 on the same work. Every result is checked.

const PARTS = new Map([
  ['fleet', fleetRows],
  ['states', stateRows],
  ['pillar', pillarRows],
  ['compile', compileRows],
  ['check', checkRows],
  ['reactor', reactorRows],
  ['python', pythonRows],
  ['presence', presenceRows],
  ['restart', restartRows],
  ['master', masterRows],
  ['scale', scaleRows],
  ['cluster', clusterRows],
  ['cluster-memory', knownMinionRows],
]);

async function main(names: string[]): Promise<void> {
  const parts = (names.length > 0 ? names : [...PARTS.keys()]).map((name) => {
    const part = PARTS.get(name);
    if (!part) throw new Error(`There is no part named ${name}. Choose from: ${[...PARTS.keys()].join(', ')}`);
    return part;
  });
  console.log(
    `${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}. Medians, with the range.\n\n${TABLE_HEAD}`,
  );
  for (const part of parts) for await (const row of part()) console.log(tableRow(row));
}

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(error);
  process.exit(1);
});
