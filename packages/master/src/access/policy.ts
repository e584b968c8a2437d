import { OptionError, UserError } from '@brine/host';
import { Acl, AclError, compileTarget, TargetError } from '@brine/match';
import { Dict, dictAt, matchesLoosely, sequenceItems, str, textsAt, type Value } from '@brine/values';
import { callsOf } from './job-check.ts';

/** A mistake in a rule would silently deny, or grant, so the master does not start with one. */
export function checkRules(opts: Dict): void {
  const check = (path: string[], grants: Value): void => {
    const place = path.join(': ');
    if (!(grants instanceof Dict)) throw new OptionError(path, `${place} must be a dictionary of users`);
    for (const [who, rules] of grants) {
      if (str(who).startsWith('^') && place === 'external_auth: file') continue;
      const entries = rules === null ? [] : sequenceItems(rules);
      if (!entries) throw new OptionError([...path, str(who)], `${place}: ${str(who)} must have a list of rules`);
      try {
        const nodegroups = dictAt(opts, 'nodegroups');
        for (const target of new Acl(entries).targets) compileTarget(target, 'compound', { nodegroups });
      } catch (error) {
        if (!(error instanceof AclError || error instanceof TargetError)) throw error;
        throw new OptionError([...path, str(who)], `${place}: ${str(who)}: ${error.message}`);
      }
    }
  };
  for (const [name, grants] of dictAt(opts, 'external_auth') ?? []) check(['external_auth', str(name)], grants);
  check(['publisher_acl'], opts.get('publisher_acl') ?? new Dict());
  const stray = blacklistOf(opts)
    .keys()
    .find((key) => key !== 'users' && key !== 'modules');
  if (stray === undefined) return;
  const problem = `publisher_acl_blacklist has 'users' and 'modules', not '${str(stray)}'`;
  throw new OptionError(['publisher_acl_blacklist', str(stray)], problem);
}

export function publisherRules(opts: Dict, user: string): Value[] {
  return [...(dictAt(opts, 'publisher_acl') ?? [])].flatMap(([who, rules]) =>
    matchesLoosely(user, str(who)) ? (sequenceItems(rules) ?? []) : [],
  );
}

/** `publisher_acl_blacklist` binds everyone, root too. */
export function isBlacklisted(opts: Dict, publication: Dict): boolean {
  const blacklist = blacklistOf(opts);
  if (blacklist.size === 0) return false;
  const listed = (kind: string, name: string): boolean =>
    textsAt(blacklist, kind).some((pattern) => matchesLoosely(name, pattern));
  return (
    listed('users', str(publication.get('user') ?? '')) ||
    callsOf(publication).some(({ name }) => listed('modules', name))
  );
}

/** For the jobs that the daemon publishes for runners, reactions and peers. */
export function refuseBlacklisted(opts: Dict, publication: Dict): void {
  if (isBlacklisted(opts, publication)) throw new UserError('publisher_acl_blacklist forbids this job');
}

function blacklistOf(opts: Dict): Dict {
  return dictAt(opts, 'publisher_acl_blacklist') ?? new Dict();
}
