import { type Dict, dict } from '@brine/values';
import type { Fleet } from '../../test/support/fleet.ts';

const SITES = ['ams', 'fra', 'iad', 'sin'];
const ROLES = ['web', 'db', 'cache', 'queue', 'batch'];
const FILES = 50;

export const idOf = (minion: number): string => `${ROLES[minion % ROLES.length]}${minion}`;

/** The host's own grains, with those that the pillar reads made different for each minion. */
export function grainsOf(minion: number, host: Dict): Dict {
  const [id, site] = [idOf(minion), SITES[minion % SITES.length]];
  return host.copy().update(
    dict({
      id,
      site,
      fqdn: `${id}.${site}.example.com`,
      roles: [ROLES[minion % ROLES.length] as string],
      os_family: minion % 3 ? 'Debian' : 'RedHat',
      num_cpus: 2 << (minion % 5),
      mem_total: 4000 + minion * 16,
      ipv4: [`10.${minion % SITES.length}.${minion >> 8}.${minion & 255}`, '127.0.0.1'],
    }),
  );
}

const MAP = `{% import_yaml 'sites.yaml' as sites %}
{% set site = sites[grains['site']] %}
{% set platform = salt['grains.filter_by']({
    'Debian': {'etc': '/etc/default', 'suffix': ''},
    'RedHat': {'etc': '/etc/sysconfig', 'suffix': '-server'},
}) %}
`;

/** Every file's text depends on the minion's id or address, so no two minions get the same from any. */
const SHAPES: ((name: string, index: number) => string)[] = [
  (name, index) => `${name}:
  server_name: {{ grains['fqdn'] }}
  listen: {{ grains['ipv4'] | first }}:${8000 + index}
  workers: {{ grains['num_cpus'] * 2 }}
  heap_mb: {{ (grains['mem_total'] * 0.4) | int }}
  enabled: {{ 'web' in grains['roles'] }}
  logging:
    level: {{ 'debug' if grains['site'] == 'ams' else 'warning' }}
    path: /var/log/${name}/{{ grains['id'] }}.log
    keep: 14
  features: [compression, metrics, tls]
`,
  (name, index) => `{% from 'map.jinja' import site, platform with context %}
${name}:
  package: ${name}{{ platform.suffix }}
  config: {{ platform.etc }}/${name}
  node: {{ grains['id'] }}
  resolvers: {{ site.resolvers | json }}
  peers:
{%- for n in range(3) %}
    - host: ${name}{{ n }}.{{ site.domain }}
      port: ${9000 + index}
{%- endfor %}
`,
  (name, index) => `users:
{%- for user in ['deploy', 'monitor', 'backup'] %}
  ${name}-{{ user }}:
    uid: {{ ${2000 + index * 10} + loop.index }}
    home: /srv/${name}/{{ user }}
    comment: {{ user | capitalize }} on {{ grains['id'] }}
    groups: [{{ grains['roles'] | join(', ') }}]
{%- endfor %}
`,
  (name, index) => `{% set address = salt['grains.get']('ipv4:0') %}
firewall:
  ${name}:
    source: {{ address.rsplit('.', 1)[0] }}.0/24
    destination: {{ address }}
{%- if 'db' in grains['roles'] %}
    ports: [5432, ${6000 + index}]
{%- else %}
    ports: [443, ${6000 + index}]
{%- endif %}
    action: accept
`,
  (name, index) => `monitoring:
  checks:
    ${name}:
      url: https://{{ grains['fqdn'] }}:${8000 + index}/health
      interval: 30
      timeout: 5
      labels:
        site: {{ grains['site'] }}
        platform: {{ grains['os_family'] | lower }}
      notify:
        - ops@example.com
`,
];

export function writePillar(fleet: Fleet): void {
  const names = Array.from({ length: FILES }, (_, index) => `app${index}`);
  const sites = SITES.map(
    (site, n) => `${site}:\n  domain: ${site}.example.com\n  resolvers: [10.${n}.0.2, 10.${n}.0.3]\n`,
  );
  fleet.write('pillar/top.sls', `base:\n  '*':\n${names.map((name) => `    - ${name}\n`).join('')}`);
  fleet.write('pillar/map.jinja', MAP);
  fleet.write('pillar/sites.yaml', sites.join(''));
  for (const [index, name] of names.entries()) {
    fleet.write(`pillar/${name}.sls`, SHAPES[index % SHAPES.length]?.(name, index) ?? '');
  }
}
