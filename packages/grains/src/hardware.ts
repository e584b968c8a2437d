import { Dict, type Fields } from '@brine/values';
import { fieldsOf, labelledLines, type Probe } from './probe.ts';

export function cpuGrains(probe: Probe): Fields {
  const lines = labelledLines(probe.read('/proc/cpuinfo'));
  // The labels differ by architecture.
  const last = (...labels: string[]): string | undefined => lines.findLast(([label]) => labels.includes(label))?.[1];
  return {
    num_cpus: Number(last('# processors') ?? lines.filter(([label]) => label === 'processor').length),
    cpu_model: last('vendor_id', 'model name', 'cpu') ?? last('Processor')?.split('-')[0] ?? 'Unknown',
    cpu_flags: fieldsOf(last('flags', 'Features') ?? ''),
  };
}

export function memoryGrains(probe: Probe): Fields {
  const sizes = new Map(labelledLines(probe.read('/proc/meminfo')));
  const mebibytes = (label: string): number => Math.floor(Number.parseInt(sizes.get(label) ?? '0', 10) / 1024);
  return { mem_total: mebibytes('MemTotal'), swap_total: mebibytes('SwapTotal') };
}

const DMI_FILES = {
  biosversion: 'bios_version',
  biosvendor: 'bios_vendor',
  boardname: 'board_name',
  productname: 'product_name',
  manufacturer: 'sys_vendor',
  biosreleasedate: 'bios_date',
  uuid: 'product_uuid',
  serialnumber: 'product_serial',
};

export type Firmware = { [Grain in keyof typeof DMI_FILES]?: string };

export function firmwareGrains(probe: Probe): Firmware {
  const firmware = deviceTreeGrains(probe);
  for (const [grain, file] of Object.entries(DMI_FILES)) {
    const value = probe.read(`/sys/class/dmi/id/${file}`)?.trim();
    if (value !== undefined) firmware[grain as keyof Firmware] = grain === 'uuid' ? value.toLowerCase() : value;
  }
  return firmware;
}

function deviceTreeGrains(probe: Probe): Firmware {
  const text = (name: string): string | undefined => probe.read(`/proc/device-tree/${name}`)?.replace(/\0+$/, '');
  const [, manufacturer, productname] = /^(?:([^,]*),)?(.+)/.exec(text('model') ?? '') ?? [];
  return { manufacturer, productname, serialnumber: text('serial-number') || text('system-id') };
}

const GPU_CLASS = /^(?:3d controller|display controller|processing accelerators|vga compatible controller)$/i;
const GPU_VENDORS = ['nvidia', 'amd', 'ati', 'intel', 'vmware', 'matrox', 'aspeed'];

export function gpuGrains(probe: Probe, enabled: boolean): Fields {
  const devices = (enabled ? (probe.run('lspci', '-vmm') ?? '') : '').split('\n\n');
  const gpus = devices.flatMap((device) => {
    const field = (name: string): string => new RegExp(`^${name}:\\s+(.*)`, 'm').exec(device)?.[1]?.trim() ?? '';
    const words = field('Vendor').toLowerCase().split(/\W/);
    const vendor = GPU_VENDORS.find((name) => words.includes(name)) ?? 'unknown';
    return GPU_CLASS.test(field('Class')) ? { vendor, model: field('Device') } : [];
  });
  return { num_gpus: gpus.length, gpus };
}

export function storageGrains(probe: Probe): Fields {
  const devices = probe.list('/sys/block').filter((name) => !probe.exists(`/sys/devices/virtual/block/${name}`));
  const rotating = (flag: string): string[] =>
    devices.filter((name) => probe.read(`/sys/block/${name}/queue/rotational`)?.trim() === flag);
  const raid = probe.read('/proc/mdstat')?.matchAll(/^(?!Personalities)(\S+) : /gm);
  return {
    disks: rotating('1'),
    ssds: rotating('0'),
    fibre_channel_host: probe.exists('/sys/class/fc_host'),
    mdadm: raid && [...raid].map(([, name = '']) => name).sort(),
    lvm: logicalVolumes(probe),
  };
}

function logicalVolumes(probe: Probe): Dict | undefined {
  const groups = probe.run('lvm', 'vgs', '-o', 'vg_name', '--noheadings');
  const volumesOf = (group: string): string[] =>
    fieldsOf(probe.run('lvm', 'lvs', '-o', 'lv_name', '--noheadings', group) ?? '');
  return groups === undefined ? undefined : new Dict(fieldsOf(groups).map((group) => [group, volumesOf(group)]));
}

export function bootGrains(probe: Probe): Fields {
  const folder = ['/sys/firmware/efi/efivars', '/sys/firmware/efi/vars'].find((path) => probe.exists(path));
  const variable = folder && probe.list(folder).find((name) => name.startsWith('SecureBoot-'));
  const path = `${folder}/${variable}`;
  const state = variable && (probe.read(path, 'latin1') ?? probe.read(`${path}/data`, 'latin1'));
  return { efi: folder !== undefined, 'efi-secure-boot': state?.endsWith('\x01') ?? false };
}
