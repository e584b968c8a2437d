import { type Fields, Tuple } from '@brine/values';
import { familyOf, shortName } from './distribution-names.ts';
import type { Probe } from './probe.ts';

type Variables = ReadonlyMap<string, string>;

interface Identity {
  os: string;
  osfullname: string;
  osrelease: string;
  oscodename: string;
}

/** The `lsb_distrib_*` grains. Where there is no /etc/lsb-release, Salt makes them up from os-release. */
interface Lsb {
  id?: string;
  release?: string;
  codename?: string;
  description?: string;
}

export function distributionGrains(probe: Probe): Fields & { os_family: string } {
  const release = parseVariables(probe.read('/etc/os-release') ?? probe.read('/usr/lib/os-release'));
  const declared = readLsbRelease(probe);
  const lsb = declared.id === undefined ? { ...declared, ...lsbFromOsRelease(release) } : declared;
  const identity = identify(probe, release, lsb, declared.id === undefined && isSuse(release));
  return {
    ...identity,
    os_family: familyOf(identity.os),
    lsb_distrib_id: lsb.id,
    lsb_distrib_release: lsb.release,
    lsb_distrib_codename: lsb.codename,
    lsb_distrib_description: lsb.description,
    ...(identity.osrelease === '' ? {} : releaseGrains(identity)),
  };
}

/** Shell-style assignments, as os-release(5) has them. */
function parseVariables(text = ''): Variables {
  const lines = text.matchAll(/^(\w+)=(["']?)(.*)\2[ \t\r]*$/gm);
  return new Map([...lines].map(([, name = '', , value = '']) => [name, value.replace(/\\([\\$"'`])/g, '$1')]));
}

function readLsbRelease(probe: Probe): Lsb {
  const variables = parseVariables(probe.read('/etc/lsb-release'));
  const field = (name: string): string | undefined =>
    /^[\w\s.-]+/.exec(variables.get(`DISTRIB_${name}`) ?? '')?.[0].trimEnd();
  return { id: field('ID'), release: field('RELEASE'), codename: field('CODENAME'), description: field('DESCRIPTION') };
}

function lsbFromOsRelease(release: Variables): Lsb {
  const id = release.get('NAME')?.trim();
  const codename = release.get('VERSION_CODENAME') ?? release.get('PRETTY_NAME');
  // CentOS gives only its major version here.
  if (/CentOS Linux [78]/.test(codename ?? '')) return { id, codename };
  const openSuseVersion = /^cpe:(?:\/|2\.3:)o:opensuse:[^:]+:([^:*]+)/.exec(release.get('CPE_NAME') ?? '')?.[1];
  const nickname = /^(?:Rocky|AlmaLinux)/.test(id ?? '') ? parenthesized(codename) : undefined;
  return { id, release: openSuseVersion ?? release.get('VERSION_ID'), codename: nickname ?? codename };
}

function isSuse(release: Variables): boolean {
  return /^cpe:(?:\/|2\.3:)\w:(?:open)?suse:/i.test(release.get('CPE_NAME') ?? '');
}

function identify(probe: Probe, release: Variables, lsb: Lsb, suse: boolean): Identity {
  const name = release.get('NAME')?.trim() ?? lsb.id ?? 'Linux';
  const codename = lsb.codename?.trim() ?? '';
  const ownCodename = release.get('VERSION_CODENAME') ?? parenthesized(release.get('VERSION')) ?? '';
  const identity = {
    os: suse ? 'SUSE' : shortName(name),
    osfullname: suse && name === 'openSUSE Leap' ? 'Leap' : name,
    osrelease: lsb.release?.trim() ?? releaseFromOtherFiles(probe, release),
    oscodename: codename === '' || codename.includes('Red Hat') ? ownCodename : codename,
  };
  const [product, version] = [release.get('SUSE_SUPPORT_PRODUCT'), release.get('SUSE_SUPPORT_PRODUCT_VERSION')];
  if (product === undefined || version === undefined) return identity;
  return {
    os: identity.os,
    osfullname: product === 'SUSE Linux Micro' ? 'SL-Micro' : identity.osfullname,
    osrelease: version,
    oscodename: release.get('SUSE_PRETTY_NAME') ?? `${product} ${version}`,
  };
}

function releaseFromOtherFiles(probe: Probe, release: Variables): string {
  const centos = /release (\d[\d.]*)/.exec(probe.read('/etc/centos-release') ?? '')?.[1];
  return centos ?? release.get('VERSION_ID') ?? probe.read('/etc/debian_version')?.trim() ?? '';
}

function parenthesized(text: string | undefined): string | undefined {
  return /\(([^)]*)\)/.exec(text ?? '')?.[1];
}

function releaseGrains({ os, osfullname, osrelease }: Identity): Fields {
  const parts = osrelease.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part));
  const [major] = parts;
  const name = ['Debian', 'Raspbian', 'AlmaLinux'].includes(os) ? os : osfullname;
  return {
    osrelease_info: new Tuple(parts),
    osmajorrelease: typeof major === 'number' ? major : undefined,
    osfinger: `${name}-${['Ubuntu', 'Pop', 'NixOS'].includes(os) ? osrelease : major}`,
  };
}
