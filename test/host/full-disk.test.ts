import { expect, it } from 'vitest';
import { inThrowawayRoot, START_FLEET } from '../support/host-fleet.ts';

it('refuses jobs while its disk is full, loses no result, and recovers without a restart', () => {
  const output =
    inThrowawayRoot(`mkdir -p /var/cache/salt/master; mount -t tmpfs -o size=8m,mode=700 none /var/cache/salt/master
    ${START_FLEET}
    jid=$(salt --async m1 cmd.run 'until [ -e /go ]; do sleep 0.1; done; seq 100000' | grep -o '[0-9]*$')
    cat /dev/zero > /var/cache/salt/master/filler 2>/dev/null || touch /go
    alerted() { salt-run health.check --out=json | grep store_failing; }
    await alerted
    salt m1 test.ping 2>&1 || echo "exit $?"
    salt-call pillar.items --out=json --out-indent=-1 2>/dev/null || true
    rm /var/cache/salt/master/filler
    stored() { salt-run jobs.lookup_jid $jid | grep -w 100000; }
    await stored
    salt m1 test.ping --out=txt
    cleared() { ! alerted; }
    await cleared`);
  expect(output.split('\n')).toEqual([
    expect.stringMatching(/could not publish the job: .*brine.sqlite: database or disk is full/),
    'exit 1',
    '{"local": {}}',
    'm1: True',
    '',
  ]);
});
