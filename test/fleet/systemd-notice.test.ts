import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfExists } from '@brine/host';
import { expect, it, onTestFinished } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { BRINE_BIN } from '../support/paths.ts';
import { waitFor } from '../support/wait.ts';

it('tells systemd that the master is ready, and not before its sockets are there', async () => {
  const fleet = await Fleet.create();
  onTestFinished(() => fleet.close());
  const notice = join(fleet.root, 'notice');
  fleet.write('bin/systemd-notify', `#!/bin/sh\necho "$* $NOTIFY_SOCKET" $(ls ${fleet.masterDir}/sock) > ${notice}\n`);
  chmodSync(join(fleet.root, 'bin/systemd-notify'), 0o755);
  const master = spawn(join(BRINE_BIN, 'salt-master'), ['-c', fleet.masterDir], {
    env: { PATH: `${join(fleet.root, 'bin')}:${process.env.PATH}`, NOTIFY_SOCKET: '/run/notify' },
    stdio: 'ignore',
  });
  const ended = once(master, 'exit');
  try {
    await waitFor('the notice', () => readTextIfExists(notice));
    expect(readTextIfExists(notice)).toMatch(/^--ready \/run\/notify .*master_event_pub\.ipc/);
  } finally {
    master.kill();
    await ended;
  }
});
