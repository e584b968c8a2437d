import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { BRINE_BIN, ROOT } from './paths.ts';

/** Runs a script in a throwaway root, where Salt's default paths and ports are free to use. */
export function inThrowawayRoot(script: string) {
  const prelude = `PATH=${BRINE_BIN}:$PATH; mkdir -p /etc/salt /srv/salt
    await() { for try in $(seq 600); do "$@" >/dev/null 2>&1 && return; sleep 0.1; done; echo "Gave up on: $*" >&2; exit 1; }`;
  return execFileSync(join(ROOT, 'test/support/throwaway-root'), ['sh', '-ec', `${prelude}\n${script}`], {
    encoding: 'utf8',
  });
}

export const START_FLEET = `
  printf 'id: m1\\nmaster: 127.0.0.1\\nacceptance_wait_time: 1\\n' > /etc/salt/minion
  salt-master -d; salt-minion -d
  await test -e /etc/salt/pki/master/minions_pre/m1
  salt-key -y -a m1 >/dev/null
  await salt -t 1 m1 test.ping`;
