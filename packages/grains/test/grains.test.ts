import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dict, dumpJson } from '@brine/values';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../../test/support/paths.ts';
import { distributionGrains } from '../src/distribution.ts';
import { firmwareGrains, gpuGrains } from '../src/hardware.ts';
import { interfaceGrains } from '../src/interfaces.ts';
import { zoneAbbreviation } from '../src/locale.ts';
import { resolverGrains } from '../src/names.ts';
import { virtualGrains } from '../src/virtual.ts';

const fixture = (name) => JSON.parse(readFileSync(join(ROOT, 'fixtures/grains', name), 'utf8'));
const plain = (fields) => JSON.parse(dumpJson(dict(fields)));

/** A host made of files, by path without the first slash, and of programs' output. */
const host = (files, programs = {}) => ({
  read: (path) => files[path.slice(1)],
  list: () => [],
  exists: (path) => path.slice(1) in files,
  run: (program) => programs[program],
});

describe('distributions, as Salt names them', () => {
  const { grains } = fixture('distributions.recorded.json');
  test.each(Object.entries(fixture('distributions.json')))('%s', (name, files) => {
    expect(plain(distributionGrains(host(files)))).toEqual(grains[name]);
  });
});

test.each([
  [{}, {}, { virtual: 'physical' }],
  [{}, { 'systemd-detect-virt': 'kvm' }, { virtual: 'kvm' }],
  [{ 'sys/class/dmi/id/sys_vendor': 'VMware, Inc.\n' }, {}, { virtual: 'VMware' }],
  [{ 'proc/1/cgroup': '1:cpu:/docker/a' }, { 'virt-what': 'kvm' }, { virtual: 'container', virtual_subtype: 'Docker' }],
  [{ 'proc/1/cgroup': '1:cpu:/kubepods/a' }, {}, { virtual: 'virtual', virtual_subtype: 'kubernetes' }],
  [
    { 'sys/class/dmi/id/sys_vendor': 'Amazon EC2\n', 'sys/class/dmi/id/product_name': 't3.micro\n' },
    { 'systemd-detect-virt': 'kvm' },
    { virtual: 'Nitro', virtual_subtype: 'Amazon EC2 (t3.micro)' },
  ],
])('virtualization from %j and %j', (files, programs, expected) => {
  const probe = host(files, programs);
  expect(virtualGrains(probe, firmwareGrains(probe), false)).toEqual(expected);
});

test('addresses sort by number, and a secondary address comes last on its interface', () => {
  const addresses = [{ local: '10.0.0.10' }, { local: '10.0.0.9', secondary: true }, { local: 'fe80::1' }];
  const links = [
    { ifname: 'eth0', address: '02:00:00:00:00:01', addr_info: addresses },
    { ifname: 'tun0', addr_info: [{ local: '2001:db8::10' }, { local: '2001:db8::1:0' }, { local: '::1' }] },
  ];
  const route = `${'0'.repeat(32)} 00 ${'0'.repeat(32)} 00 fe80${'0'.repeat(27)}1 0 0 0 3 eth0\n`;
  expect(plain(interfaceGrains(host({ 'proc/net/ipv6_route': route }, { ip: JSON.stringify(links) })))).toMatchObject({
    ipv4: ['10.0.0.9', '10.0.0.10'],
    ipv6: ['::1', '2001:db8::10', '2001:db8::1:0', 'fe80::1'],
    ip_interfaces: { eth0: ['10.0.0.10', 'fe80::1', '10.0.0.9'] },
    ip4_gw: false,
    ip6_gw: 'fe80::1',
    ip_gw: true,
  });
});

test('resolver settings', () => {
  const text = '# note\nnameserver 192.0.2.1 ; first\nnameserver 2001:db8::1\nsearch a.test b.test\noptions edns0\n';
  expect(plain(resolverGrains(host({ 'etc/resolv.conf': text }))).dns).toMatchObject({
    ip4_nameservers: ['192.0.2.1'],
    ip6_nameservers: ['2001:db8::1'],
    search: ['a.test', 'b.test'],
    options: ['edns0'],
  });
});

test('graphics cards', () => {
  const lspci =
    'Class:\tHost bridge\nVendor:\tIntel\n\nClass:\t3D controller\nVendor:\tNVIDIA Corporation\nDevice:\tT4';
  expect(gpuGrains(host({}, { lspci }), true)).toEqual({ num_gpus: 1, gpus: [{ vendor: 'nvidia', model: 'T4' }] });
});

test.each([
  ['UTC0', 0, 'UTC'],
  ['CET-1CEST,M3.5.0,M10.5.0/3', -60, 'CET'],
  ['CET-1CEST,M3.5.0,M10.5.0/3', -120, 'CEST'],
  ['EST5EDT,M3.2.0,M11.1.0', 240, 'EDT'],
  ['IST-5:30', -330, 'IST'],
  ['<-03>3', 180, '-03'],
  ['', 0, 'UTC'],
])('the zone %s, %d minutes west, is %s', (rule, offset, name) => {
  expect(zoneAbbreviation(rule, offset)).toBe(name);
});
