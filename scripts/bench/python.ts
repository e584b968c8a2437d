import { strictEqual } from 'node:assert';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { startPair } from './fleet.ts';
import { alternate, type Contender, contender, type Row } from './measure.ts';

const CALLS = 2000;

/** Each gives the microseconds of one call, timed inside the job. */
const MODULE = `import time

def nothing():
    return True

def outward(count):
    start = time.perf_counter()
    for _ in range(count):
        assert __salt__['test.echo']('a') == 'a'
    return (time.perf_counter() - start) / count * 1e6

def inward(count):
    template = "{%% for _ in range(%d) %%}{{ salt['bridge.nothing']() }}{%% endfor %%}" % count
    start = time.perf_counter()
    assert __salt__['slsutil.renderer'](string=template, default_renderer='jinja') == 'True' * count
    return (time.perf_counter() - start) / count * 1e6
`;

/** What the bridge to Python costs. In Salt the same calls stay within one process. */
export async function* pythonRows(): AsyncGenerator<Row> {
  const [brine, salt] = [await Fleet.create(), await Fleet.create()];
  const perCall = async (fleet: Fleet, fun: string): Promise<number[]> => {
    const samples: number[] = [];
    while (samples.length < 5) samples.push((await fleet.salt(['-t', '120', 'm1', fun, `${CALLS}`])).m1);
    strictEqual(samples.every(Number.isFinite), true, `${samples}`);
    return samples;
  };
  const row = async (work: string, fun: string): Promise<Row> => ({
    work,
    unit: 'µs',
    brine: await perCall(brine, fun),
    salt: await perCall(salt, fun),
  });
  const published = (fleet: Fleet, flavour: Flavour): Contender =>
    contender(fleet, async () =>
      strictEqual((await fleet.run('salt', ['m1', 'bridge.nothing'], flavour)).stdout, 'm1:\n    True\n'),
    );
  const local = (fleet: Fleet, flavour: Flavour): Contender =>
    contender(fleet, async () =>
      strictEqual((await fleet.saltCall('m1', ['--local', 'bridge.nothing'], flavour)).stdout, 'local:\n    True\n'),
    );
  try {
    for (const fleet of [brine, salt]) fleet.write('states/_modules/bridge.py', MODULE);
    await Promise.all([startPair(brine, 'brine'), startPair(salt, '3008')]);
    for (const fleet of [brine, salt]) await fleet.salt(['-t', '120', 'm1', 'saltutil.sync_modules']);
    await salt.salt(['-t', '120', 'm1', 'saltutil.refresh_modules', 'async=False']);
    yield await row('One call from a template to Python', 'bridge.inward');
    yield await row('One call from Python through `__salt__`', 'bridge.outward');
    yield await alternate('A Python function: `salt`', 10, published(brine, 'brine'), published(salt, '3008'));
    yield await alternate('A Python function: `salt-call --local`', 3, local(brine, 'brine'), local(salt, '3008'));
  } finally {
    await Promise.all([brine.close(), salt.close()]);
  }
}
