// npm run fuzz -- [--seconds 20] [--seed 1] [SUBJECT...]
import { parseArgs } from 'node:util';
import { processorMs } from '@brine/values';
import { emptyTally, fuzz } from './fuzz.ts';
import { SUBJECTS } from './subjects.ts';

const BATCH = 1000;
const MAX_SHOWN = 10;

/** A long run is shown as its unit and a count. */
const abridged = (input: string) =>
  JSON.stringify(input.replace(/(.{1,8}?)\1{20,}/gs, (run, unit) => `«${unit}»×${run.length / unit.length}`)).slice(
    0,
    400,
  );

async function main() {
  const { values, positionals } = parseArgs({
    options: { seconds: { type: 'string', default: '20' }, seed: { type: 'string', default: '1' } },
    allowPositionals: true,
  });
  const [seconds, firstSeed] = [Number(values.seconds), Number(values.seed)];
  if (!(seconds > 0) || !Number.isInteger(firstSeed)) throw new Error('--seconds and --seed take numbers');
  const unknown = positionals.find((name) => !Object.hasOwn(SUBJECTS, name));
  if (unknown) throw new Error(`There is no subject ${unknown}. There are: ${Object.keys(SUBJECTS).join(', ')}`);
  for (const name of positionals.length > 0 ? positionals : Object.keys(SUBJECTS)) {
    const [tally, end] = [emptyTally(), processorMs() + seconds * 1000];
    const shown = new Set<string>();
    let seed = firstSeed;
    for (; processorMs() < end; seed++) {
      const known = tally.faults.length;
      await fuzz(SUBJECTS[name], seed, BATCH, tally);
      for (const { fault, input } of tally.faults.slice(known)) {
        const sort = fault.replace(/\d+/g, '').slice(0, 60);
        if (!shown.has(sort) && shown.size < MAX_SHOWN)
          console.log(`  seed ${seed}: ${fault.slice(0, 200)}\n    ${abridged(input)}`);
        shown.add(sort);
        process.exitCode = 1;
      }
    }
    const { taken, refused, slowestMs, faults } = tally;
    const figures = `${taken} taken, ${refused} refused, ${faults.length} faults, slowest ${Math.ceil(slowestMs)} ms`;
    console.log(`${name}: seeds ${firstSeed} to ${seed - 1}, ${figures}`);
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
