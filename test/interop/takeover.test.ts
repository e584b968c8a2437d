import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';

for (const release of ['3008', '3006'] as const) {
  describe(`taking over from Salt ${release}`, () => {
    let fleet: Fleet;
    const ids = ['ours', 'theirs'];

    beforeAll(async () => {
      fleet = await Fleet.create({ event_length_prefix: release === '3006' });
      await fleet.startMaster(release);
      await Promise.all([fleet.join('ours', release), fleet.join('theirs', release, { grains: { rack: 'r7' } })]);
    });
    afterAll(() => fleet?.close());

    it("runs a minion on Salt's keys and config", async () => {
      await fleet.minions.get('ours')?.stop('SIGKILL');
      await fleet.join('ours', 'brine');
      expect((await fleet.salt(['ours', 'grains.get', 'brineversion'], release)).ours).toMatch(/^\d/);
    });

    it('keeps the minions of a master, and their grains', async () => {
      await fleet.master?.stop('SIGKILL');
      await fleet.startMaster('brine');
      await fleet.answering(ids);
      expect(await fleet.salt(['-G', 'rack:r7', 'test.ping'])).toEqual({ theirs: true });
    });

    it("serves Salt's own commands", async () => {
      const watcher = fleet.start(release, 'salt-run', [
        '-c',
        fleet.masterDir,
        'state.event',
        'salt/job/*/ret/ours',
        'count=1',
      ]);
      do expect(await fleet.salt(['-t', '30', '*', 'test.echo', 'hi'], release)).toEqual({ ours: 'hi', theirs: 'hi' });
      while (watcher.isRunning);
      expect(JSON.parse((await watcher.ended).stdout.split('\t')[1].split('\n')[0])).toMatchObject({
        id: 'ours',
        cmd: '_return',
      });
    });

    it('hands the fleet back', async () => {
      await fleet.master?.stop();
      await fleet.startMaster(release);
      await fleet.answering(ids);
      expect(await fleet.salt(['-t', '30', '*', 'test.ping'], release)).toEqual({ ours: true, theirs: true });
    });
  });
}
