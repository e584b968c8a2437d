import { userInfo } from 'node:os';
import { findGroup } from '@brine/host';
import type { Fleet } from '../../test/support/fleet.ts';

const INSTANCES = 10;

/** What a service keeps for each of its instances. No two services have the same text in any file. */
const templatesOf = (service: string): Record<string, string> => ({
  'server.conf': `# ${service} on {{ grains['id'] }}, managed by Salt from {{ source }}
listen {{ port }};
server_name {{ instance }}.{{ pillar['domain'] }};
worker_processes {{ grains['num_cpus'] * 2 }};
upstream ${service} {
{%- for backend in pillar['backends'] %}
    server {{ backend.host }}:{{ port + loop.index }} weight={{ backend.weight }};
{%- endfor %}
}
`,
  'app.ini': `{% from '${service}/map.jinja' import settings with context -%}
[{{ instance }}]
port = {{ port }}
{% for key, value in settings.options | dictsort -%}
{{ key }} = {{ value }}
{% endfor -%}
`,
  environment: `SERVICE=${service}
INSTANCE={{ instance | upper }}
PORT={{ port }}
LOG_LEVEL={{ salt['pillar.get']('logging:level', 'info') }}
{% if port is even %}ROLE=primary{% else %}ROLE=replica{% endif %}
`,
  'unit.service': `[Unit]
Description=${service} ({{ instance }})
After=network.target

[Service]
User={{ user }}
ExecStart=/opt/${service}/bin/serve --port {{ port }} --name {{ instance }}
Restart={{ restart | default('on-failure') }}

[Install]
WantedBy=multi-user.target
`,
  logrotate: `/var/log/${service}/{{ instance }}.log {
    rotate {{ pillar['logging']['keep'] }}
    {{ 'compress' if grains['os_family'] == 'Debian' else 'nocompress' }}
    missingok
}
`,
});

const FILES_PER_SERVICE = INSTANCES * Object.keys(templatesOf('')).length;

const PILLAR = `domain: example.com
logging: {level: warning, keep: 14}
backends:
  - {host: 192.0.2.1, weight: 5}
  - {host: 192.0.2.2, weight: 3}
  - {host: 192.0.2.3, weight: 1}
`;

function slsOf(service: string, index: number, target: string): string {
  const { username, gid } = userInfo();
  const states = Object.keys(templatesOf(service)).map(
    (file) => `
${service}-{{ n }}-${file}:
  file.managed:
    - name: ${target}/${service}/{{ n }}/${file}
    - source: salt://${service}/files/${file}
    - template: jinja
    - user: ${username}
    - group: ${findGroup(gid)?.name}
    - mode: '0640'
    - makedirs: True
    - context:
        instance: {{ settings.prefix }}{{ n }}
        port: {{ ${10_000 + index * INSTANCES} + n }}
`,
  );
  return `{% from '${service}/map.jinja' import settings with context %}
{% for n in range(settings.instances) %}${states.join('')}{% endfor %}
`;
}

/** A highstate of this many templated files under `target`: a formula for each service, with a map file and defaults. */
export function writeServices(fleet: Fleet, files: number, target: string): void {
  const services = Array.from({ length: files / FILES_PER_SERVICE }, (_, index) => `service${index}`);
  fleet.write('pillar/top.sls', "base:\n  '*': [site]\n");
  fleet.write('pillar/site.sls', PILLAR);
  fleet.write('states/top.sls', `base:\n  '*':\n${services.map((service) => `    - ${service}\n`).join('')}`);
  for (const [index, service] of services.entries()) {
    const tree = {
      'init.sls': slsOf(service, index, target),
      'defaults.yaml': `prefix: ${service}-\ninstances: ${INSTANCES}\noptions:\n  timeout: ${30 + index}\n  retries: 3\n  tls: true\n`,
      'map.jinja': `{% import_yaml '${service}/defaults.yaml' as defaults %}
{% set settings = salt['pillar.get']('${service}', default=defaults, merge=True) %}
`,
    };
    for (const [path, text] of Object.entries(tree)) fleet.write(`states/${service}/${path}`, text);
    for (const [name, text] of Object.entries(templatesOf(service)))
      fleet.write(`states/${service}/files/${name}`, text);
  }
}
