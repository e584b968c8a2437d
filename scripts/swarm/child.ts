import { runMinions } from './hive.ts';

// One process of a `Swarm`. It takes its plan as JSON, prints a line of JSON for each report, and ends with its input.

let lines = '';
/** A write after the last one could be cut off in the middle of a line. */
let isEnding = false;
function flush(): void {
  if (!isEnding) process.stdout.write(lines);
  lines = '';
}

runMinions(JSON.parse(process.argv[2] ?? ''), (report) => {
  if (lines === '') setImmediate(flush);
  lines += `${JSON.stringify(report)}\n`;
});
process.stdin.resume().on('end', () => {
  flush();
  isEnding = true;
  process.stdout.write('', () => process.exit());
});
