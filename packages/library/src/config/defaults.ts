import { type Dict, dict, type Fields } from '@brine/values';

/** The last place that the `config` functions look: settings that Salt's modules fall back on. */
export function moduleDefaults(): Dict {
  return dict({
    ...withPrefix('mongo', { db: 'salt', password: '', port: 27017, user: '' }),
    ...withPrefix('redis', { db: '0', host: 'salt', port: 6379 }),
    'test.foo': 'unconfigured',
    'ca.cert_base_path': '/etc/pki',
    ...withPrefix('solr', {
      cores: [],
      host: 'localhost',
      port: '8983',
      baseurl: '/solr',
      type: 'master',
      request_timeout: null,
      init_script: '/etc/rc.d/solr',
      'dih.import_options': { clean: false, optimize: true, commit: true, verbose: false },
      backup_path: null,
      num_backups: 1,
    }),
    ...withPrefix('poudriere', { config: '/usr/local/etc/poudriere.conf', config_dir: '/usr/local/etc/poudriere.d' }),
    ...withPrefix('ldap', {
      uri: '',
      server: 'localhost',
      port: '389',
      tls: false,
      no_verify: false,
      anonymous: true,
      scope: 2,
      attrs: null,
      binddn: '',
      bindpw: '',
    }),
    'hosts.file': '/etc/hosts',
    'aliases.file': '/etc/aliases',
    virt: { tunnel: false, images: '/srv/salt-images' },
    'docker.exec_driver': 'docker-exec',
    'docker.compare_container_networks': {
      static: ['Aliases', 'Links', 'IPAMConfig'],
      automatic: ['IPAddress', 'Gateway', 'GlobalIPv6Address', 'IPv6Gateway'],
    },
  });
}

function withPrefix(module: string, settings: Fields): Fields {
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [`${module}.${name}`, value]));
}
