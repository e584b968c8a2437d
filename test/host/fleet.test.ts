import { expect, it } from 'vitest';
import { inThrowawayRoot, START_FLEET } from '../support/host-fleet.ts';
import { ROOT } from '../support/paths.ts';

it('installs a package by function and by state, from the default paths', () => {
  const output = inThrowawayRoot(`${ROOT}/test/support/apt-repository >/dev/null
    printf 'vim:\\n  pkg.installed\\n' > /srv/salt/vim_install.sls
    printf "base:\\n  '*':\\n    - vim_install\\n" > /srv/salt/top.sls
    ${START_FLEET}
    salt -v '*' pkg.install vim
    dpkg --purge vim >/dev/null
    salt '*' state.apply vim_install
    salt '*' state.highstate
    cat /usr/share/vim/version`);
  expect(output).toMatch(
    /^Executing job with jid \d{20}\n-+\n\nm1:\n {4}-+\n {4}vim:\n {8}-+\n {8}new:\n {12}2:9\.0-1\n/,
  );
  expect(output).toMatch(
    /installed\/updated: vim\n.*Succeeded: 1 \(changed=1\).*already installed.*Succeeded: 1\n.*9\.0-1\n$/s,
  );
});

it('runs the master as the configured user', () => {
  const output = inThrowawayRoot(`useradd --system brine; echo 'user: brine' > /etc/salt/master; echo hi > /srv/salt/a
    ${START_FLEET}
    salt m1 cp.get_file_str salt://a --out=txt
    salt-run manage.up
    stat -c %U /proc/$(cat /var/run/salt-master.pid)/task /var/log/salt/master /etc/salt/pki/master/minions/m1 | sort -u
    find /var/cache/salt/master ! -user brine`);
  expect(output).toBe('m1: hi\n- m1\nbrine\n');
});

it('refuses the root key from another address, unless remote_root_key allows it', () => {
  const output = inThrowawayRoot(`ip address add 192.0.2.1/32 dev lo; ip address add 192.0.2.2/32 dev lo
    echo 'interface: 192.0.2.1' > /etc/salt/master
    from() { mkdir -p /$1; printf 'interface: 192.0.2.1\\nsource_address: %s\\n' $1 > /$1/master; salt -c /$1 '*' test.ping 2>&1 | head -1; }
    salt-master -d
    from 192.0.2.1; from 192.0.2.2
    kill $(cat /var/run/salt-master.pid); await test ! -e /var/run/salt-master.pid
    echo 'remote_root_key: True' >> /etc/salt/master; salt-master -d
    from 192.0.2.2`);
  const allowed = expect.stringContaining('No minions matched');
  expect(output.trimEnd().split('\n')).toEqual([allowed, expect.stringContaining('Authentication'), allowed]);
});

it('starts a dead service again, through the service beacon and the reactor', () => {
  const output = inThrowawayRoot(`cat > /etc/init.d/shop <<'END'
#!/bin/sh
case $1 in start) echo started >> /run/shop.log; touch /run/shop.up;; status) test -e /run/shop.up;; esac
END
    chmod +x /etc/init.d/shop; /etc/init.d/shop start
    mkdir -p /etc/salt/minion.d
    echo 'beacons: {service: [services: {shop: {onchangeonly: True}}]}' > /etc/salt/minion.d/beacons.conf
    echo "reactor: ['salt/beacon/*/service/shop': [/srv/salt/heal.sls]]" > /etc/salt/master
    cat > /srv/salt/heal.sls <<'END'
{% if data.shop.running %}
note: {local.cmd.run: [tgt: {{ data.id }}, args: [cmd: echo seen >> /run/shop.log]]}
{% else %}
heal: {local.service.start: [tgt: {{ data.id }}, args: [name: {{ data.service_name }}]]}
{% endif %}
END
    ${START_FLEET}
    await grep seen /run/shop.log
    rm /run/shop.up
    await sh -c 'test $(grep -c seen /run/shop.log) = 2'
    cat /run/shop.log`);
  expect(output).toBe('started\nseen\nstarted\nseen\n');
});

it('runs the demo fleet as an ordinary user', () => {
  const output = inThrowawayRoot(`useradd --create-home demo; cd ${ROOT}
    setpriv --reuid demo --regid demo --clear-groups env HOME=/home/demo TSX_DISABLE_CACHE=1 node_modules/.bin/tsx scripts/demo.ts`);
  expect(output.match(/Failed: +0/g)).toHaveLength(3);
  expect(output).toMatch(/salt\/beacon\/web1\/shop\/ .*\n.*\/new .*\n.*\/ret\/web1 +it runs again/);
  expect(output).toMatch(/console is at http:\/\/127\.0\.0\.1:\d+\/console\/\n.*password [\w-]{16}\n/);
});
