/** A fleet's trees in the shape that formulas have: map files, loops over pillar, templates and requisites across files. */

const BASE = ['users', 'sshd', 'ntp', 'firewall', 'logging', 'monitoring', 'host'];
const ROLES: Readonly<Record<string, readonly string[]>> = {
  web: ['nginx', 'php', 'app', 'certs'],
  db: ['postgres', 'pgbouncer', 'backup'],
  cache: ['redis', 'memcached'],
  queue: ['rabbitmq', 'app', 'backup'],
  proxy: ['haproxy', 'keepalived', 'certs'],
};
const SERVICES = [...new Set([...BASE.slice(1, -1), ...Object.values(ROLES).flat()])];
const SYSTEMS = [
  ['Debian', 'Debian', '12'],
  ['Debian', 'Ubuntu', '22.04'],
  ['Debian', 'Ubuntu', '24.04'],
  ['RedHat', 'Rocky', '9.4'],
] as const;
const SITES = ['ams', 'fra', 'iad', 'lhr', 'sfo', 'sin', 'syd'];

const lines = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

function formula(name: string): Record<string, string> {
  const head = `{% from '${name}/map.jinja' import cfg with context %}\n`;
  return {
    [`states/${name}/defaults.yaml`]: `pkgs: [${name}, ${name}-tools]\nroot: /etc/${name}\nuser: ${name}\nparts: [main]\nsettings:\n${lines(20, (n) => `  option_${n}: ${n * 10}`)}`,
    [`states/${name}/osmap.yaml`]: `Debian: {service: ${name}}\nRedHat: {service: ${name}d, root: /opt/${name}}\n`,
    [`states/${name}/map.jinja`]: `{% import_yaml '${name}/defaults.yaml' as defaults %}
{% import_yaml '${name}/osmap.yaml' as osmap %}
{% set own = salt['grains.filter_by'](osmap, merge=salt['pillar.get']('${name}', {})) %}
{% set cfg = salt['slsutil.merge'](defaults, own) %}`,
    [`states/${name}/init.sls`]: 'include:\n  - .install\n  - .config\n  - .service\n',
    [`states/${name}/install.sls`]: `${head}${name}-packages:
  pkg.installed:
    - pkgs: {{ cfg.pkgs | json }}
${name}-user:
  user.present:
    - name: {{ cfg.user }}
    - system: true
    - require:
      - pkg: ${name}-packages
`,
    [`states/${name}/config.sls`]: `${head}${name}-folder:
  file.directory:
    - name: {{ cfg.root }}
    - require:
      - sls: ${name}.install
{% for part in cfg.parts %}
${name}-{{ part }}:
  file.managed:
    - name: {{ cfg.root }}/{{ part }}.conf
    - source: salt://${name}/files/{{ 'main' if loop.first else 'part' }}.conf
    - template: jinja
    - mode: '0640'
    - context:
        settings: {{ cfg.settings | json }}
    - require:
      - file: ${name}-folder
    - watch_in:
      - service: ${name}-service
{% endfor %}
/etc/logrotate.d/${name}:
  file.managed:
    - source: salt://${name}/files/logrotate
`,
    [`states/${name}/service.sls`]: `${head}${name}-service:
  service.running:
    - name: {{ cfg.service }}
    - enable: true
    - require:
      - user: ${name}-user
`,
    [`states/${name}/files/main.conf`]: `node = {{ grains.fqdn }}\nlisten = {{ grains.ipv4[0] }}\nworkers = {{ grains.num_cpus * 2 }}
{% for key, value in settings | dictsort %}{{ key }} = {{ value }}\n{% endfor %}`,
    [`states/${name}/files/part.conf`]: `# {{ name }}\nsite = {{ grains.site }}\nlimit = {{ settings.option_1 }}\n`,
    [`states/${name}/files/logrotate`]: `/var/log/${name}/*.log {\n  weekly\n}\n`,
  };
}

const USERS = `{% for name, user in pillar.users.items() %}
user-{{ name }}:
  user.present:
    - name: {{ name }}
    - uid: {{ user.uid }}
  ssh_auth.present:
    - name: {{ user.key }}
    - user: {{ name }}
    - require:
      - user: user-{{ name }}
{% endfor %}`;

const HOST = `{{ grains.fqdn }}:
  host.present:
    - ip: {{ grains.ipv4[0] }}
/etc/agent.token:
  file.managed:
    - contents_pillar: host:token
vm.min_free_kbytes:
  sysctl.present:
    - value: {{ grains.mem_total * 8 }}
`;

function grainsOf(index: number) {
  const role = Object.keys(ROLES)[index % 5] as string;
  const [os_family, os, osrelease] = SYSTEMS[index % SYSTEMS.length] as (typeof SYSTEMS)[number];
  const site = SITES[index % SITES.length];
  const id = `${role}${index}`;
  return {
    ...{ id, role, site, os_family, os, osrelease, fqdn: `${id}.${site}.example.net` },
    ...{ ipv4: [`10.0.${index >> 8}.${index & 255}`], num_cpus: 2 << (index % 3), mem_total: 4000 + index },
    cpu_flags: Array.from({ length: 80 }, (_, flag) => `flag${flag}`),
    ...Object.fromEntries(Array.from({ length: 60 }, (_, other) => [`grain_${other}`, `${other}-${index}`])),
  };
}

/** By path: `states/`, `pillar/` and `grains/`. Each minion has a pillar file of its own, and one in ten overrides a service. */
export function fleetFiles(minions: number): Record<string, string> {
  const roles = Object.entries(ROLES);
  const files: Record<string, string> = {
    'states/top.sls': `base:\n  '*': [${BASE}]\n${roles.map(([role, sls]) => `  'G@role:${role}': [${sls}]\n`).join('')}`,
    'states/users.sls': USERS,
    'states/host.sls': HOST,
    'pillar/top.sls':
      "base:\n  '*':\n    - users\n    - site\n    - roles.{{ grains.role }}\n    - hosts.{{ grains.id }}\n",
    'pillar/users.sls': `users:\n${lines(10, (n) => `  admin${n}: {uid: ${2000 + n}, key: AAAAC3NzaC1lZDI1NTE5${n}}`)}`,
    'pillar/site.sls':
      "{% for name in ['ntp', 'logging'] %}\n{{ name }}:\n  settings: {server: {{ name }}.{{ grains.site }}}\n{% endfor %}",
    ...Object.assign({}, ...SERVICES.map(formula)),
  };
  for (const [role, services] of roles) {
    files[`pillar/roles/${role}.sls`] = services
      .map((name) => `${name}:\n  parts: [main, limits, ${role}]\n  settings: {option_1: {{ grains.num_cpus }}}\n`)
      .join('');
  }
  for (let index = 0; index < minions; index++) {
    const grains = grainsOf(index);
    const override = index % 10 === 3 ? `monitoring:\n  settings: {option_2: ${index}}\n` : '';
    files[`grains/${grains.id}.json`] = JSON.stringify(grains);
    files[`pillar/hosts/${grains.id}.sls`] = `host:\n  token: T0ken-${index * 7919}\n${override}`;
  }
  return files;
}
