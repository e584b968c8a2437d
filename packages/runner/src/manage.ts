import { lstatSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { SALT_VERSION } from '@brine/grains';
import { type Args, param } from '@brine/plugin';
import { isValidMinionId } from '@brine/store';
import { compareText, Dict, dictAt, str, textAt } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';
import { changeSelected } from './wheel/key.ts';

const pingParams = {
  tgt: param.value('*'),
  tgt_type: param.text('glob'),
  timeout: param.number(null),
  gather_job_timeout: param.number(null),
};

function ping({ publisher }: RunnerContext, args: Args<typeof pingParams>): { up: string[]; down: string[] } {
  const { tgt, tgt_type: tgtType, timeout, gather_job_timeout: gatherJobTimeout } = args;
  const { returns, silent } = publisher.run({ tgt, tgtType, fun: 'test.ping', timeout, gatherJobTimeout });
  return { up: returns.keys().map(str).sort(compareText), down: silent.sort(compareText) };
}

const status = defineRunner({
  name: 'manage.status',
  doc: 'Pings minions, and lists those that answered and those that did not. As in Salt, `output` has no effect.',
  params: { output: param.flag(true), ...pingParams },
  run(context, args) {
    const found = ping(context, args);
    if (found.down.length > 0) context.flagProblem();
    return found;
  },
});

const up = defineRunner({
  name: 'manage.up',
  doc: 'Lists the minions that answer a ping.',
  params: pingParams,
  run: (context, args) => ping(context, args).up,
});

const down = defineRunner({
  name: 'manage.down',
  doc: 'Lists the minions that do not answer a ping. With `removekeys`, their keys are deleted.',
  params: { removekeys: param.flag(false), ...pingParams },
  run(context, { removekeys, ...target }) {
    const silent = status.call(context, target).down;
    if (removekeys) changeSelected(context, 'delete', new Map([['accepted', silent.filter(isValidMinionId)]]));
    return silent;
  },
});

/** Salt's releases are `3006.30`, `3008.0rc1` or `3007.1+12.gabc`. */
function compareVersions(a: string, b: string): number {
  const parts = (version: string): number[] => {
    const [, major, minor, candidate, commits] = /^(\d+)(?:\.(\d+))?(?:rc(\d+))?(?:\+(\d+))?/.exec(version) ?? [];
    return [major ?? 0, minor ?? 0, candidate ?? Number.MAX_SAFE_INTEGER, commits ?? 0].map(Number);
  };
  const theirs = parts(b);
  return Math.sign(
    parts(a)
      .map((part, index) => part - (theirs[index] ?? 0))
      .find(Boolean) ?? 0,
  );
}

const STANDINGS = ['Minion requires update', 'Up to date', 'Minion newer than master'];

const versions = defineRunner({
  name: 'manage.versions',
  doc: 'Groups minions by how their release of Salt compares with the one that this master follows.',
  params: {},
  run({ publisher }) {
    const { returns, silent } = publisher.run({ tgt: '*', tgtType: 'glob', fun: 'test.version' });
    returns.update(silent.map((id) => [id, false]));
    const groups = new Dict();
    for (const id of returns.keys().map(str).sort(compareText)) {
      const version = textAt(returns, id)?.match(/^\d\S*$/)?.[0];
      const label = (version && STANDINGS[compareVersions(version, SALT_VERSION) + 1]) || 'Minion offline';
      groups.set(label, (dictAt(groups, label) ?? new Dict()).set(id, version ?? false));
    }
    return groups.set('Master', SALT_VERSION);
  },
});

const keyRegen = defineRunner({
  name: 'manage.key_regen',
  doc: "Has every minion delete its keys, then deletes everything in the master's `pki_dir`. Restart the master next.",
  params: {},
  run({ opts, publisher }) {
    const { silent } = publisher.run({ tgt: '*', tgtType: 'glob', fun: 'saltutil.regen_keys' });
    const folder = textAt(opts, 'pki_dir') ?? '';
    for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
      if (!lstatSync(join(folder, name)).isDirectory()) rmSync(join(folder, name));
    }
    const missed = `These minions were away. On each, run: salt-call --local saltutil.regen_keys\n${silent.join('\n')}`;
    const next = 'All keys are deleted. Restart the master now, then accept the new keys with salt-key.';
    return silent.length > 0 ? `${next}\n\n${missed}` : next;
  },
});

export const manageRunners = [status, up, down, versions, keyRegen];
