import { fnmatch } from '@brine/values';
import { expect, test } from 'vitest';
import { declaredModules, positionalNames, saltPositionalNames } from '../../../scripts/docs/catalog.ts';

const modules = declaredModules();

/** The Linux states, orchestration aside, that three or more of 52 public formulas and production trees use. */
const COMMON_STATES = `
  file.managed pkg.installed service.running file.directory cmd.run file.absent service.dead pkgrepo.managed
  file.symlink user.present pkg.removed file.replace group.present archive.extracted module.run pip.installed
  file.recurse file.append pkgrepo.absent test.show_notification git.latest pkg.latest user.absent cron.present
  sysctl.present module.wait service.enabled alternatives.install virtualenv.managed pkg.purged cmd.wait cmd.script
  alternatives.set group.absent timezone.system test.fail_without_changes file.copy postgres_user.present
  alternatives.remove postgres_database.present file.line file.serialize ini.options_present ssh_auth.present
  file.rename file.uncomment file.comment cron.absent debconf.set mysql_grants.present mysql_user.present
  iptables.insert mount.mounted kmod.present locale.present locale.system mount.swap mysql_database.present
  service.unmasked`;

/** What Brine adds to Salt. */
const OWN = `cache.export_grains cluster.* drift.* health.* jobs.failures jobs.status migrate.* pillar.explain
  state.apply_plan state.check state.explain state.parallel_task state.plan store.*`.split(/\s+/);

test('the states that real trees use are all present', () => {
  const states = modules.filter(({ kind }) => kind === 'states');
  const present = states.flatMap(({ name, entries }) => entries.map((entry) => `${name}.${entry.name}`));
  expect(
    COMMON_STATES.trim()
      .split(/\s+/)
      .filter((name) => !present.includes(name)),
  ).toEqual([]);
});

test('every declared function is in Salt, with the same positional parameters in the same order', () => {
  const problems = modules.flatMap(({ kind, name, entries, inSalt }) =>
    entries.flatMap((entry) => {
      if (OWN.some((glob) => fnmatch(entry.declaration.name, glob))) return [];
      const ours = positionalNames(entry.declaration);
      const variants = (inSalt?.functions[entry.name] ?? []).map(saltPositionalNames);
      // More may follow, such as those that another release has: no call that Salt takes can reach them.
      if (variants.some((theirs) => theirs.every((parameter, index) => ours[index] === parameter))) return [];
      return `${kind}/${name}.${entry.name}(${ours}), but Salt has ${variants.map((each) => `(${each})`).join(' or ') || 'none'}`;
    }),
  );
  expect(problems).toEqual([]);
});
