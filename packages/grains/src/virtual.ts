import type { Firmware } from './hardware.ts';
import type { Probe } from './probe.ts';

/** The `virtual` and `virtual_subtype` grains. */
type Verdict = { readonly virtual?: string; readonly virtual_subtype?: string };
/** A sign in some text, and the two grains that it gives. */
type Signs = readonly (readonly [sign: RegExp, virtual: string | undefined, subtype?: string])[];

const CONTAINER_SIGNS: Signs = [
  [/lxc/, 'container', 'LXC'],
  [/docker/, 'container', 'Docker'],
  [/vmware/, 'VMware'],
];

const SYSTEMD_SIGNS: Signs = [
  ...CONTAINER_SIGNS,
  [/podman/, 'container', 'Podman'],
  [/microsoft/, 'VirtualPC'],
  [/amazon/, 'Nitro', 'Amazon EC2'],
];

const VIRT_WHAT_SIGNS: Signs = [
  ...CONTAINER_SIGNS,
  [/parallels/, 'Parallels'],
  [/nutanix/, 'kvm', 'Nutanix AHV'],
  [/hyperv/, 'HyperV'],
  [/^ibm_power-kvm$/, 'kvm'],
  [/^ibm_power-lpar_shared$/, 'LPAR', 'shared'],
  [/^ibm_power-lpar_dedicated$/, 'LPAR', 'dedicated'],
];

const VENDOR_SIGNS: Signs = [
  [/VMware/, 'VMware'],
  [/Microsoft.*Virtual Machine/, 'VirtualPC'],
  [/Parallels Software/, 'Parallels'],
  [/Nutanix.*AHV/, 'kvm', 'Nutanix AHV'],
  [/oVirt/, 'kvm', 'ovirt'],
  [/QEMU|Bochs|SeaBIOS/, 'kvm'],
];

const PRODUCT_SIGNS: Signs = [
  [/VirtualBox/, 'VirtualBox'],
  [/RHEV Hypervisor/, 'kvm', 'rhev'],
  [/oVirt Node/, 'kvm', 'ovirt'],
  [/Google/, 'gce'],
  [/BHYVE/, 'bhyve'],
];

const CGROUP_SIGNS: Signs = [
  [/:\/lxc\//, 'container', 'LXC'],
  [/:\/kubepods\//, undefined, 'kubernetes'],
  [/:\/libpod_parent\//, undefined, 'libpod'],
  [/:\/(?:system\.slice\/docker|docker\/|docker-ce\/)/, 'container', 'Docker'],
];

/** Each source overrides those before it, so that a container is reported rather than the machine below it. */
export function virtualGrains(probe: Probe, firmware: Firmware, chrooted: boolean): Verdict {
  const { biosvendor = '', manufacturer = '', productname = '' } = firmware;
  const verdict: Verdict = {
    virtual: 'physical',
    ...(askDetector(probe) ?? judge(`${biosvendor} ${manufacturer} ${productname}`, VENDOR_SIGNS)),
    ...(chrooted && { virtual_subtype: 'chroot' }),
    ...openVz(probe),
    ...xen(probe, productname),
    ...judge(probe.read('/proc/cpuinfo'), [[/QEMU Virtual CPU/, 'kvm']]),
    ...judge(productname, PRODUCT_SIGNS),
    ...judge(probe.read('/proc/1/cgroup'), CGROUP_SIGNS),
    ...judge(probe.read('/proc/1/environ'), [[/container=lxc/, 'container', 'LXC']]),
  };
  if (verdict.virtual === 'physical' && verdict.virtual_subtype) return { ...verdict, virtual: 'virtual' };
  return /^(?:qemu|kvm|xen)$/.test(verdict.virtual ?? '') ? { ...verdict, ...cloud(firmware, verdict) } : verdict;
}

function judge(text: string | undefined, signs: Signs): Verdict | undefined {
  const [found, virtual, subtype] = signs.find(([sign]) => sign.test(text ?? '')) ?? [];
  return found && { ...(virtual && { virtual }), ...(subtype && { virtual_subtype: subtype }) };
}

function askDetector(probe: Probe): Verdict | undefined {
  const facts = probe.run('virt-what');
  const judgeFact = (fact: string): Verdict | undefined =>
    /^(?:kvm|qemu|uml|xen)$/.test(fact) ? { virtual: fact } : judge(fact, VIRT_WHAT_SIGNS);
  if (facts !== undefined) return facts.split('\n').map(judgeFact).find(Boolean) ?? {};
  const name = probe.run('systemd-detect-virt') ?? '';
  const verbatim = /^(?:qemu|kvm|oracle|xen|bochs|chroot|uml|systemd-nspawn)$/.test(name);
  return verbatim ? { virtual: name } : judge(name, SYSTEMD_SIGNS);
}

function openVz(probe: Probe): Verdict | undefined {
  const container = /^envID:\s+(\d+)$/m.exec(probe.read('/proc/self/status') ?? '')?.[1];
  if (container !== undefined) return { virtual: container === '0' ? 'openvzhn' : 'openvzve' };
  if (probe.exists('/proc/vz/version')) return { virtual: 'openvzhn' };
  return probe.exists('/proc/vz/veinfo') ? { virtual: 'openvzve' } : undefined;
}

function xen(probe: Probe, product: string): Verdict | undefined {
  if (!['/proc/sys/xen', '/sys/bus/xen', '/proc/xen'].some((path) => probe.exists(path))) return undefined;
  const domain = (kind: string): Verdict => ({ virtual: 'xen', virtual_subtype: `Xen ${kind}` });
  if (probe.exists('/proc/xen/xsd_kva')) return domain('Dom0');
  if (product === 'HVM domU') return domain('HVM DomU');
  const capabilities = probe.read('/proc/xen/capabilities');
  if (capabilities !== undefined) return domain(capabilities.includes('control_d') ? 'Dom0' : 'PV DomU');
  return probe.exists('/sys/bus/xen/drivers/xenconsole') ? domain('PV DomU') : undefined;
}

function cloud({ manufacturer, productname, biosversion }: Firmware, { virtual }: Verdict): Verdict | undefined {
  if (manufacturer === 'Amazon EC2') {
    return { virtual: virtual === 'xen' ? 'xen' : 'Nitro', virtual_subtype: `Amazon EC2 (${productname})` };
  }
  if (biosversion?.endsWith('.amazon')) return { virtual_subtype: 'Amazon EC2' };
  return manufacturer === 'Nutanix' && productname === 'AHV' ? { virtual_subtype: 'Nutanix AHV' } : undefined;
}
