import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Authority } from './certificates.ts';
import { type Flavour, Fleet } from './fleet.ts';
import { waitFor } from './wait.ts';

const SHA224 = { encryption_algorithm: 'OAEP-SHA224', signing_algorithm: 'PKCS1v15-SHA224' };

/** How the daemons reach each other. */
export interface Wire {
  readonly transport?: 'zeromq' | 'tcp';
  /** With a certificate on each side. */
  readonly tls?: boolean;
  readonly ipv6?: boolean;
}

/** The config that a wire needs, for the master and for each minion. */
function wireConfig({ transport = 'zeromq', tls, ipv6 }: Wire, master: Flavour, fleet: Fleet) {
  const authority = tls ? new Authority(join(fleet.root, 'authority')) : undefined;
  const common = (name: string) => ({
    transport,
    ...(ipv6 && { ipv6 }),
    // Salt 3008 has the second option, and still encrypts.
    ...(authority && { ssl: authority.issue(name), disable_aes_with_tls: true }),
  });
  return {
    // With its worker pools, Salt 3008's master speaks TLS to its own workers, which do not.
    master: {
      ...common('master'),
      ...(tls && master === '3008' && { worker_pools_enabled: false }),
      ...(ipv6 && { interface: '::1' }),
    },
    minion: (id: string) => ({ ...common(id), ...(ipv6 && { master: '::1' }) }),
  };
}

/** What every pairing of master and minions must do. The last minion uses SHA-224, and loses its key at the end. */
export function fleetScenario(master: Flavour, flavours: Flavour[], masterConfig = {}, wire: Wire = {}) {
  const ids = flavours.map((flavour, index) => `m${index}-${flavour}`);
  const last = ids.at(-1) as string;
  const each = (value: (id: string) => unknown) => Object.fromEntries(ids.map((id) => [id, value(id)]));
  const blob = randomBytes(3 * 1024 * 1024 + 17);
  let fleet: Fleet;
  // Each master is driven by its own commands.
  const salt = (...args: string[]) => fleet.salt(['-t', '60', ...args], master);

  beforeAll(async () => {
    fleet = await Fleet.create();
    const config = wireConfig(wire, master, fleet);
    fleet.configureMaster({ ...config.master, ...masterConfig });
    fleet.write('pillar/top.sls', `base:\n  '*': [common]\n  ${last}: [secret]\n`);
    fleet.write('pillar/common.sls', 'who: {{ grains.id }}\nports: {443: 1.0, 80: é}\n');
    fleet.write('pillar/secret.sls', 'secret: for one minion\n');
    fleet.write('states/blob.bin', blob);
    fleet.write('states/motd', 'Hello {{ pillar.who }}\n');
    fleet.write('states/top.sls', "base:\n  '*': [files]\n");
    const managed = (name: string, more = '') =>
      `${name}:\n  file.managed:\n    - name: {{ opts.root_dir }}/${name}\n    - source: salt://${name}\n${more}`;
    fleet.write('states/files.sls', managed('blob.bin') + managed('motd', '    - template: jinja\n'));
    await fleet.startMaster(master);
    await Promise.all(
      ids.map((id, index) =>
        fleet.join(id, flavours[index], { ...config.minion(id), sign_pub_messages: true, ...(id === last && SHA224) }),
      ),
    );
    await fleet.answering(ids);
  });
  afterAll(() => fleet?.close());

  it('admits minions by their keys, and pings them', async () => {
    const keys = JSON.parse((await fleet.run('salt-key', ['--out=json', '-L'], master)).stdout);
    expect(keys).toMatchObject({ minions: ids, minions_pre: [] });
    expect(await salt('*', 'test.ping')).toEqual(each(() => true));
  });

  it('gives each minion its own pillar, with types intact', async () => {
    const own = (id: string) => ({
      who: id,
      ports: { 443: 1, 80: 'é' },
      ...(id === last && { secret: 'for one minion' }),
    });
    expect(await salt('*', 'pillar.raw')).toEqual(each(own));
    const raw = await fleet.run('salt', [last, 'pillar.raw', 'ports', '--out=raw', '-t', '60'], master);
    expect(raw.stdout).toContain("{443: 1.0, 80: 'é'}");
  });

  it('targets by grains', async () => {
    expect(await salt('-G', `id:${last}`, 'test.echo', 'hi')).toEqual({ [last]: 'hi' });
  });

  it('applies a highstate with a template and a large binary file, once', async () => {
    const changed = async () => {
      const returns = await salt('*', 'state.highstate');
      const states = (id: string) => Object.values(returns[id]) as { result: boolean; changes: object }[];
      return each((id) => states(id).map(({ result, changes }) => [result, Object.keys(changes).length > 0]));
    };
    expect(await changed()).toEqual(
      each(() => [
        [true, true],
        [true, true],
      ]),
    );
    for (const id of ids) {
      expect(readFileSync(join(fleet.root, id, 'blob.bin')).equals(blob)).toBe(true);
      expect(readFileSync(join(fleet.root, id, 'motd'), 'utf8')).toBe(`Hello ${id}\n`);
    }
    expect(await changed()).toEqual(
      each(() => [
        [true, false],
        [true, false],
      ]),
    );
  });

  it('takes a return from salt-call', async () => {
    const since = fleet.events.length;
    const ran = await fleet.saltCall(last, ['--out=json', 'cp.get_file_str', 'salt://motd'], flavours.at(-1));
    expect(JSON.parse(ran.stdout)).toEqual({ local: 'Hello {{ pillar.who }}\n' });
    const event = await fleet.event(new RegExp(`^salt/job/\\d{20}/ret/${last}$`), undefined, since);
    expect([event.get('fun'), event.get('tgt')]).toEqual(['cp.get_file_str', last]);
  });

  it('keeps its minions through a restart of the master', async () => {
    await fleet.master?.stop('SIGKILL');
    await fleet.startMaster(master);
    await fleet.answering(ids);
    expect(await salt('*', 'cp.get_file_str', 'salt://motd')).toEqual(each(() => 'Hello {{ pillar.who }}\n'));
  });

  it('shuts out a minion whose key is deleted, and keeps the others', async () => {
    const since = fleet.events.length;
    expect((await fleet.run('salt-key', ['-y', '-d', last], master)).status).toBe(0);
    // Salt looks for the request once in each loop_interval; Brine, before the next publication.
    if (master !== 'brine') await fleet.event('key', undefined, since);
    const marker = join(fleet.root, 'ran-on-');
    // A compound target goes to every subscriber, on each transport.
    const returns = await salt('-C', '*', 'cmd.run', `touch ${marker}{{ grains.id }}`, 'template=jinja');
    expect(Object.keys(returns).sort()).toEqual(ids.slice(0, -1));
    await waitFor('the key to be pending again', () => existsSync(join(fleet.masterDir, 'pki/minions_pre', last)));
    expect(ids.filter((id) => existsSync(marker + id))).toEqual(ids.slice(0, -1));
  });
}
