import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Flavour, Fleet } from './fleet.ts';
import { ROOT } from './paths.ts';

export const RUNNER_FIXTURES = join(ROOT, 'fixtures/runners');

const KILLED_JID = '20260102030405000001';
const orchestrate = (...words: string[]) => ['--out=json', 'state.orchestrate', ...words];

/** The arguments of `salt-run`. They run in this order, on one fleet. */
export const RUNNER_CASES = {
  'a rolling orchestration': orchestrate('orch.rolling'),
  'a rolling orchestration stops at a failed tier': orchestrate('orch.rolling', 'pillar={"broken": ["app1"]}'),
  'the same, as text': ['--no-color', 'state.orch', 'orch.rolling', 'pillar={"broken": ["app1"]}'],
  'each kind of step': orchestrate('orch.steps'),
  'a dry run': orchestrate('orch.dry', 'test=True'),
  'a missing orchestration': orchestrate('orch.nowhere'),
  'survey.diff': ['--no-color', 'survey.diff', 'web* or db1', 'grains.get', 'tier'],
  'test.stdout_print': ['--no-color', 'test.stdout_print'],
  'manage.status': ['--no-color', 'manage.status', 'tgt=web*'],
  'an unknown job': ['--no-color', 'jobs.list_job', '1'],
  'no job in a span of time': ['--no-color', 'jobs.list_jobs', 'search_target=web*', 'end_time=2020-01-01'],
  'test.sleep': ['--no-color', 'test.sleep', '0'],
  'state.soft_kill': ['--no-color', 'state.soft_kill', KILLED_JID, 'second'],
  'an orchestration that was told to end': orchestrate('orch.stopped', '--jid', KILLED_JID),
  runners: orchestrate('orch.runners'),
  facts: ['--out=json', 'state.orchestrate_show_sls', 'orch.facts'],
  wheel: orchestrate('orch.wheel'),
};

/** Four minions in three tiers, one that is down, and two keys that wait. */
export async function startTiers(flavour: Flavour) {
  const patience = flavour === 'brine' ? 1 : 10;
  const fleet = await Fleet.create({ auto_accept: true, timeout: patience, gather_job_timeout: patience });
  for (const tree of ['states', 'pillar'])
    cpSync(join(RUNNER_FIXTURES, tree), join(fleet.root, tree), { recursive: true });
  const key = readFileSync(join(RUNNER_FIXTURES, 'minion.pub'));
  for (const path of ['minions/ghost', 'minions_pre/new1', 'minions_pre/new2']) fleet.write(`master/pki/${path}`, key);
  try {
    await fleet.startMaster(flavour);
    const ids = ['db1', 'app1', 'web1', 'web2'];
    await Promise.all(ids.map((id) => fleet.join(id, flavour, { grains: { tier: id.slice(0, -1) } })));
    await fleet.answering(ids);
  } catch (error) {
    await fleet.close();
    throw error;
  }
  return fleet;
}

/** What `salt-run` gives, less what differs from run to run. Salt names minions in the order of their answers. */
export async function observe(fleet: Fleet, words: string[], flavour: Flavour) {
  const { status, stdout } = await fleet.run('salt-run', words, flavour);
  const text = stdout
    .replaceAll(fleet.root, '<root>')
    .replace(/Traceback \(most recent call last\):.*"/g, 'Traceback"')
    .replace(/\b\d{20}\b/g, '<jid>')
    .replace(/(\d{4}, \w{3} \d\d )?\d\d:\d\d:\d\d\.\d+/g, '<time>')
    .replace(/(?<="duration": )[\d.e-]+/g, '0')
    .replace(/ +[\d.]+ m?s$/gm, ' <duration>')
    .replace(/(?<="[Uu]ser": ")[^"]*/g, '<user>')
    .replace(/\b[a-z]+\d?(, [a-z]+\d?)+(?=[."]|\\n)/g, (ids) =>
      /\d/.test(ids) ? ids.split(', ').sort().join(', ') : ids,
    );
  // Salt prints a notice for a target that matches nobody, even into JSON.
  return { status, output: words[0] === '--out=json' ? JSON.parse(text.slice(text.search(/^\{/m))) : text.split('\n') };
}
