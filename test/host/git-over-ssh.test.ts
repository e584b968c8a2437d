import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { BRINE_BIN, ROOT } from '../support/paths.ts';

// The server notes every process's arguments at each login. The passphrase is put together, to be in none but ours.
const SCRIPT = `
  phrase="planted-$((6 * 7)) \\$x"
  mkdir -p /etc/salt /run/sshd /srv/repo /root/.ssh; cd /srv/repo
  git init -qb master; echo from-git > motd; git add motd; git -c user.name=t -c user.email=t@example.com commit -qm a
  cd /srv; ssh-keygen -qt ed25519 -N '' -f host; ssh-keygen -qt ed25519 -a 1 -N "$phrase" -f 'the key'
  echo "command=\\"cat /proc/[0-9]*/cmdline >> /srv/seen; git upload-pack /srv/repo\\" $(cat 'the key.pub')" > /root/.ssh/authorized_keys
  /usr/sbin/sshd -f /dev/null -h /srv/host -o ListenAddress=127.0.0.1 -o UsePAM=yes -o StrictModes=no -p 2222
  ask() {
    printf "id: m\\nfile_client: local\\nfileserver_backend: [gitfs]\\ngitfs_remotes:\\n- ssh://root@127.0.0.1:2222/srv/repo:\\n  - privkey: /srv/the key\\n  - passphrase: '%s'\\n" "$1" > /etc/salt/minion
    salt-call --out=txt cp.get_file_str salt://motd 2>&1 | tr '\\n' ' '; echo
  }
  ask "$phrase"
  echo "[127.0.0.1]:2222 $(cat host.pub)" > /root/.ssh/known_hosts
  ask wrong
  ask "$phrase"
  grep -ao -m 1 git-upload-pack seen | sort -u
  grep -rlF "$phrase" /srv/seen /var/cache/salt /var/log/salt /etc/salt`;

it('fetches over SSH with a locked key, from a known host only', () => {
  const script = `PATH=${BRINE_BIN}:$PATH\n${SCRIPT}`;
  const output = execFileSync(join(ROOT, 'test/support/throwaway-root'), ['sh', '-ec', script], { encoding: 'utf8' });
  expect(output.trim().split('\n')).toEqual([
    expect.stringMatching(/Host key verification failed.*local: False/),
    expect.stringMatching(/Permission denied.*local: False/),
    expect.stringMatching(/^local: from-git/),
    'git-upload-pack',
    '/etc/salt/minion',
  ]);
}, 120_000);
