import { Command, InvalidArgumentError } from 'commander';
import { acceptSwarm, Swarm } from './swarm.ts';

// `npm run swarm -- --master 127.0.0.1:4506 --count 1000`. See docs/testing.md.

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const { master, count, first, acceptIn, spread, report } = new Command('npm run swarm --')
  .description('Runs light minions against a master that is there for testing, until it is interrupted.')
  .requiredOption('--master <host:port...>', 'the masters, in the order of failover')
  .option('--count <number>', 'how many minions', wholeNumber, 100)
  .option('--first <number>', 'the number of the first', wholeNumber, 0)
  .option('--accept-in <pki_dir>', "first put their keys among that master's accepted ones")
  .option('--spread <seconds>', 'start them at random over this time', wholeNumber, 0)
  .option('--report', 'print a line of JSON for each connection, job and acknowledged return')
  .parse()
  .opts();

if (acceptIn) acceptSwarm(acceptIn, { count, first });
let shown = '';
let fault = '';
const swarm = new Swarm({
  masters: master,
  count,
  first,
  config: { random_startup_delay: spread },
  reportsJobs: report,
  onReport(happened) {
    if (happened.kind === 'lost') fault = happened.reason;
    if (report) console.log(JSON.stringify(happened));
  },
});
setInterval(() => {
  const status = `${swarm.ready.size} of ${count} minions are ready. ${swarm.ready.size < count ? fault : ''}`;
  if (status !== shown) console.error(status);
  shown = status;
}, 1000).unref();
for (const child of swarm.processes) child.on('exit', (status) => process.exit(status ?? 1));
