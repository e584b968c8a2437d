import { deepStrictEqual, match } from 'node:assert';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { startPair } from './fleet.ts';
import { alternate, type Contender, contender, type Row } from './measure.ts';

/** What one dead minion costs every command. */
export async function* presenceRows(): AsyncGenerator<Row> {
  const [brine, salt] = [await Fleet.create(), await Fleet.create()];
  const prepare = async (fleet: Fleet, flavour: Flavour): Promise<void> => {
    await startPair(fleet, flavour);
    const doomed = await fleet.join('m2', flavour);
    await fleet.answering(['m2']);
    await doomed.stop('SIGKILL');
  };
  const ping = (fleet: Fleet, flavour: Flavour): Contender =>
    contender(fleet, async () => {
      const { status, stdout } = await fleet.run('salt', ['*', 'test.ping'], flavour);
      match(stdout, /^m1:\n {4}True\nm2:\n {4}Minion did not return/);
      deepStrictEqual(status, 1);
    });
  try {
    await Promise.all([prepare(brine, 'brine'), prepare(salt, '3008')]);
    yield await alternate("`salt '*' test.ping` with one dead minion", 3, ping(brine, 'brine'), ping(salt, '3008'));
  } finally {
    await Promise.all([brine.close(), salt.close()]);
  }
}
