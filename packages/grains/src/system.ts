import { statSync } from 'node:fs';
import * as os from 'node:os';
import { basename } from 'node:path';
import { which } from '@brine/host';
import { type Fields, Tuple } from '@brine/values';
import { attempt, type Probe } from './probe.ts';

export function kernelGrains(probe: Probe): Fields {
  const words = probe.read('/proc/cmdline')?.match(/(?:[^\s"]|"[^"]*")+/g);
  return {
    kernel: os.type(),
    nodename: os.hostname(),
    kernelrelease: os.release(),
    kernelversion: os.version(),
    cpuarch: os.machine(),
    kernelparams: words?.map((word) => {
      const [name = '', value = null] = word.replaceAll('"', '').split(/=(.*)/s);
      return new Tuple([name, value]);
    }),
    machine_id: (probe.read('/etc/machine-id') ?? probe.read('/var/lib/dbus/machine-id'))?.trim(),
  };
}

/** Node's own architecture is the userland's, which spares asking the package manager on common hosts. */
const PACKAGE_ARCHITECTURES: Readonly<Record<string, { deb: string; rpm: string }>> = {
  x64: { deb: 'amd64', rpm: 'x86_64' },
  arm64: { deb: 'arm64', rpm: 'aarch64' },
};

export function packageArchitecture(probe: Probe, family: string): string {
  const known = PACKAGE_ARCHITECTURES[process.arch];
  if (family === 'Debian') return known?.deb ?? probe.run('dpkg', '--print-architecture') ?? os.machine();
  if (family !== 'RedHat' && family !== 'Suse') return os.machine();
  return known?.rpm ?? probe.run('rpm', '--eval', '%{_host_cpu}') ?? os.machine();
}

export function serviceGrains(probe: Probe): Fields {
  return {
    init: initSystem(probe),
    systemd: which('systemctl') && which('localectl') && systemd(probe),
    selinux: which('selinuxenabled') && {
      enabled: probe.run('selinuxenabled') !== undefined,
      enforced: probe.run('getenforce'),
    },
    transactional: which('transactional-update') !== undefined,
    ps: 'ps -efHww',
  };
}

function systemd(probe: Probe): Fields {
  const [, version = 'UNDEFINED', features = ''] =
    /^systemd (\S+).*\n(.*)/.exec(probe.run('systemctl', '--version') ?? '') ?? [];
  return { version, features };
}

function initSystem(probe: Probe): string {
  if (probe.exists('/run/systemd/system')) return 'systemd';
  const command = (probe.read('/proc/1/cmdline') ?? '').split(/[\0 ]/).filter(Boolean);
  const program = which(command[0] ?? 'init');
  if (program?.endsWith('bin/init')) {
    const binary = probe.read(program, 'latin1')?.toLowerCase() ?? '';
    return ['upstart', 'sysvinit', 'systemd'].find((name) => binary.includes(name)) ?? 'unknown';
  }
  if (command.join() === 'runit' || command.includes('/sbin/my_init')) return 'runit';
  const supervisor = command.find((word) => /\/(?:supervisord|dumb-init|tini)$/.test(word));
  return supervisor === undefined ? 'unknown' : basename(supervisor);
}

export function isChrooted(): boolean {
  const [own, init] = ['/', '/proc/1/root/.'].map((path) => attempt(() => statSync(path)));
  return own !== undefined && init !== undefined && (own.dev !== init.dev || own.ino !== init.ino);
}
