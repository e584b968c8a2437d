// @ts-check
// node run.mjs CONFIG_DIR TARGET COMMAND: runs a command on minions, and announces on the bus how it went.
import { connect } from 'brine-salt/client';

const [configDir, target = '*', command = 'uptime'] = process.argv.slice(2);
const client = connect({ configDir });
try {
  const announced = await client.subscribe('example/*', (tag, data) => {
    console.log(`${tag}: ${data.failures} failed`);
    announced.close();
  });

  const job = await client.start({ target, fun: 'cmd.run', args: [command], kwargs: { cwd: '/' } });
  let failures = 0;
  for await (const result of job.results) {
    console.log(`${result.id}: ${result.kind === 'returned' ? result.value : 'no answer'}`);
    if (result.kind === 'silent' || result.retcode !== 0) failures++;
  }

  await client.fire('example/done', { jid: job.jid, failures });
  await announced.closed;
} finally {
  client.close();
}
