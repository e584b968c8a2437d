import { describe, expect, it } from 'vitest';
import { dict, Secrets, toJavaScript, unifiedDiff } from '../src/index.ts';

const STARS = '**********';
const diffOf = (old: string, wanted: string): string => unifiedDiff(old.split(/^/m), wanted.split(/^/m)).join('');

describe('Secrets', () => {
  it.each([
    ['password', 'letmein'],
    ['dbPass', 'www-data'],
    ['api_key', 'abcd'],
    ['pin', 1234],
    ['anything', 'x7Qp-29fk'],
    ['anything', 'd41d8cd98f00b204e9800998ecf8427e'],
    ['anything', 'correct horse battery'],
    ['anything', 'https://hooks.example.com/services/T0A1/B0B2/XyZ123abc'],
  ])('masks %s: %s', (key, value) => {
    expect(new Secrets(dict({ app: { [key]: value } })).maskText(`a ${value} b`)).toBe(`a ${STARS} b`);
  });

  it.each(['nginx', 'www-data', 'web1.example.com', '10.0.0.1/24', '/etc/app.conf', '512M', '1.2.3-1', 8080, 'UTC'])(
    'shows the setting %s, unless its path is named',
    (value) => {
      const pillar = dict({ app: { value } });
      expect(new Secrets(pillar).maskText(`a ${value} b`)).toBe(`a ${value} b`);
      expect(new Secrets(pillar, ['app:*']).maskText(`a ${value} b`)).toBe(`a ${STARS} b`);
    },
  );

  it('shows the settings that stand among secrets', () => {
    const vault = { user: 'nomad', role: 'vault', port: 8200, tls_key: '/etc/ssl/a.key', unseal: 'sesame' };
    const salt = { minion: { master: 'salt' }, api: { password: 'letmein' } };
    const pillar = dict({ vault, salt, private_ip: '10.0.0.1', passwords: { app_user: 'opensaysme' } });
    const plain = 'nomad vault 8200 /etc/ssl/a.key salt://a 10.0.0.1';
    expect(new Secrets(pillar).maskText(`${plain} sesame letmein opensaysme`)).toBe(plain + ` ${STARS}`.repeat(3));
    expect(new Secrets(pillar, ['vault']).maskText('nomad')).toBe(STARS);
  });

  it('masks a secret that is indented, quoted or encoded', () => {
    const secrets = new Secrets(dict({ secrets: ['first line\nsecond line\n', 'it\'s "é"'] }));
    const forms = ['  second line', 'it\'s \\"\\u00e9\\"', 'it\'\'s "é"', btoa('first line\nsecond line\n')];
    expect(forms.map((form) => secrets.maskText(form).trim())).toEqual(forms.map(() => STARS));
  });

  it('masks a secret of any length', () => {
    const long = 'aB3'.repeat(100_000);
    expect(new Secrets(dict({ long })).maskText(long)).toMatch(/^\*+$/);
  });

  it('masks keys, and keeps them apart', () => {
    const secrets = new Secrets(dict({ tokens: ['alpha', 'gamma'] }));
    expect(toJavaScript(secrets.mask(dict({ alpha: 1, gamma: 2 })))).toEqual({ [STARS]: 1, [`${STARS}*`]: 2 });
  });

  it('masks the secret that a diff replaces, which the pillar no longer holds', () => {
    const secrets = new Secrets(dict({ password: 'fresh' }));
    const shown = secrets.mask(
      diffOf('login = stale\nport = 1\ntoken: other\n', 'login = fresh\nport = 2\ntoken: other\n'),
    );
    expect(shown).toContain(`-login = ${STARS}\n-port = 1\n+login = ${STARS}\n+port = 2\n token: ${STARS}\n`);
    expect(secrets.mask(diffOf('login = stale', 'login = fresh\n'))).not.toContain('stale');
    expect(secrets.mask(diffOf('stale\n', 'fresh\n'))).toContain(`-${STARS}\n+${STARS}\n`);
  });

  it('masks the old value beside a new one that is secret, and leaves a proxy alone', () => {
    const secrets = new Secrets(dict({ password: 'fresh' }));
    expect(toJavaScript(secrets.mask(dict({ before: 'stale', after: 'fresh' })))).toEqual({
      before: STARS,
      after: STARS,
    });
    expect(secrets.mask(diffOf('', 'proxy_pass http://app;\n'))).toContain('+proxy_pass http://app;');
  });

  it('masks private keys and passwords in URLs, wherever they came from', () => {
    const key = '-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----\n';
    expect(new Secrets().mask(diffOf('', key))).toContain(`KEY-----\n+${STARS}\n+-----END`);
    expect(new Secrets().maskText('pg://app:pw@db/x')).toBe(`pg://app:${STARS}@db/x`);
  });
});
