import { expect, it } from 'vitest';
import { inThrowawayRoot, START_FLEET } from '../support/host-fleet.ts';
import { ROOT } from '../support/paths.ts';

const MASTER = `
external_auth:
  pam:
    ops%: [test.ping]
    "*": [test.echo]
publisher_acl:
  al.*: [test.echo, {"@runner": [test.arg]}]
  carol: [test.ping]
sudo_acl: True
`;

it('logs users in with PAM, and binds those of publisher_acl to their rules', () => {
  const output = inThrowawayRoot(`echo '${MASTER}' > /etc/salt/master
    groupadd ops
    useradd -m -G ops alice
    for name in bob carol locked expired blank; do useradd -m $name; done
    for name in alice bob locked expired; do echo "$name:pässword"; done | chpasswd -c SHA512
    usermod -L locked; chage -E 1 expired; passwd -d blank >/dev/null
    # Other users must reach the commands, and as docs/access.md says, the bus.
    cp "$(command -v node)" /usr/local/bin/node.copy; mv /usr/local/bin/node.copy /usr/local/bin/node
    for folder in ${ROOT} ${ROOT}/.. ${ROOT}/../..; do chmod o+x $folder; done
    install -d -g ops -m 2750 /var/run/salt/master
    ${START_FLEET}
    try() { label=$1; shift; echo "$label: $("$@" 2>&1 </dev/null | tail -1 | sed 's/.*request: //')"; }
    pam() { try "$1" salt -a pam --username="$1" --password="$2" --out=txt -t 30 m1 "$3"; }
    as() { name=$1; shift; runuser -u $name -- env PATH=${ROOT}/bin:/usr/local/bin:/usr/bin "$@"; }

    pam alice pässword test.ping
    pam bob pässword test.ping
    (pam alice wrong test.ping & pam locked pässword test.ping & pam expired pässword test.ping & pam blank x test.ping & wait) | sort
    try key as alice salt --out=txt -t 30 m1 test.echo hi
    try 'key, no rule' as alice salt m1 cmd.run id
    try runner as alice salt-run --out=json --out-indent=-1 test.arg 1
    try 'runner, no rule' as alice salt-run manage.up
    try 'no key' as bob salt --async m1 test.ping
    as bob salt -a pam -T --username=bob --password=pässword --async m1 test.echo hi >/dev/null 2>&1
    try token as bob salt --async m1 test.echo hi | tr -d 0-9
    try sudo env SUDO_USER=carol salt m1 test.echo hi
    stat -c '%U %a' /var/cache/salt/master/.alice_key /home/bob/salt_token`);
  const [unknown, denied] = ['Authentication error occurred.', 'Authorization error occurred. No rule permits this.'];
  expect(output.trimEnd().split('\n')).toEqual([
    'alice: m1: True',
    `bob: ${denied}`,
    ...['alice', 'blank', 'expired', 'locked'].map((name) => `${name}: ${unknown}`),
    'key: m1: hi',
    `key, no rule: ${denied}`,
    'runner: {"args": [1], "kwargs": {}}',
    'runner, no rule: Authentication error occurred. No rule permits this.',
    expect.stringMatching(/^no key: salt: error: /),
    'token: Executed command with job ID: ',
    `sudo: ${denied}`,
    'alice 600',
    'bob 600',
  ]);
});
