/** The `os` grain, by the first ten letters of a distribution's name without "Linux", spaces or capitals. */
const SHORT_NAMES = new Map(
  Object.entries({
    alibabaclo: 'Alinux',
    almalinux: 'AlmaLinux',
    almalinuxk: 'AlmaLinux',
    alt: 'ALT',
    amazonami: 'Amazon',
    arch: 'Arch',
    archarm: 'Arch ARM',
    cloudlinux: 'CloudLinux',
    cloudserve: 'CloudLinux',
    debian: 'Debian',
    enterprise: 'OEL',
    fedoraremi: 'Fedora',
    gentoobase: 'Gentoo',
    linuxmint: 'Mint',
    manjaro: 'Manjaro',
    manjarolin: 'Manjaro',
    neon: 'KDE neon',
    oracleserv: 'OEL',
    photon: 'VMware Photon OS',
    pop: 'Pop',
    'pop!_os': 'Pop',
    raspbian: 'Raspbian',
    redhatente: 'RedHat',
    rocky: 'Rocky',
    scientific: 'ScientificLinux',
    sles: 'SUSE',
    slesexpand: 'RES',
    univention: 'Univention',
    virtuozzo: 'Virtuozzo',
    void: 'Void',
  }),
);

const FAMILIES = {
  Debian: `Ubuntu, Mint, Pop, Raspbian, Devuan, Kali, Parrot OS, KDE neon, elementary OS, elementary, Trisquel, Linaro,
    Univention, antiX, Cumulus, Deepin, TurnKey, Mendel, OSMC`,
  RedHat: `Fedora, CentOS, CentOS Stream, Rocky, AlmaLinux, Amazon, OEL, OVS, CloudLinux, Virtuozzo, ScientificLinux,
    XCP, XCP-ng, XenServer, RES, Sangoma, VMware Photon OS, ALT, AlterOS, RED OS, Alinux, openEuler`,
  Suse: 'SUSE, SLES, SLED, SLES_SAP, SUSE Enterprise Server, openSUSE, openSUSE Leap, openSUSE Tumbleweed',
  Arch: 'Arch ARM, Manjaro, Manjaro ARM, EndeavourOS',
  Gentoo: 'Funtoo',
};

export function shortName(fullName: string): string {
  const name = fullName.replace(/\W(?:gnu\/)?linux/gi, '').trim();
  return SHORT_NAMES.get(name.replaceAll(' ', '').toLowerCase().slice(0, 10)) ?? name;
}

/** A distribution that belongs to no known family is its own. */
export function familyOf(os: string): string {
  return Object.entries(FAMILIES).find(([, members]) => members.split(/,\s+/).includes(os))?.[0] ?? os;
}
