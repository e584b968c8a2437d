import { type Context, defineState, failed, type Outcome, param, succeeded } from '@brine/plugin';
import { Dict, dict, equals, str, truthy } from '@brine/values';
import { guarded, type Step } from '../../file/define.ts';
import { attempt, causeOf, isExpected } from '../../file/errors.ts';
import { switchParam } from '../params.ts';
import { providerOf, withoutProvider } from '../providers.ts';
import { modifyRepository, removeRepository } from '../repositories.ts';

const CAVEAT =
  'This may cause pkg states to behave differently than stated if this action is repeated without test=True, due to the differences in the configured repositories.';

const HOSTING_PARAMS = { ppa: param.text(null), copr: param.text(null) };

/** `name`, unless the argument for this distribution's hosting service takes its place. */
function repoOf(context: Context, args: { name: string; ppa: string | null; copr: string | null }): string {
  const { hosting } = providerOf(context).repositories;
  const hosted = args[hosting];
  if (!hosted) return args.name;
  return hosted.startsWith(`${hosting}:`) ? hosted : `${hosting}:${hosted}`;
}

function refusalOf(kwargs: Dict, allowsInsecureKey: boolean): string | undefined {
  const keySources = ['key_url', 'key_text'].filter((key) => truthy(kwargs.get(key)));
  if (keySources.length === 2) return 'You may not use both "key_url" and "key_text" argument.';
  if (keySources.length === 1 && truthy(kwargs.get('keyid'))) {
    return `You may not use both "keyid"/"keyserver" and "${keySources[0]}" argument.`;
  }
  if (kwargs.has('repo')) {
    return "'repo' is not a supported argument for this state. The 'name' argument is probably what was intended.";
  }
  const isInsecure = /^\s*http:/.test(str(kwargs.get('key_url') ?? ''));
  return isInsecure && !allowsInsecureKey
    ? "Cannot have 'key_url' using http with 'allow_insecure_key' set to True"
    : undefined;
}

function differences(keys: Dict, before: Dict, after: Dict): Dict {
  const pairs = keys.keys().map((key) => [key, after.get(key) ?? null, before.get(key) ?? null] as const);
  return new Dict(pairs.flatMap(([key, now, old]) => (equals(now, old) ? [] : [[key, dict({ new: now, old })]])));
}

function planRepository(context: Context, name: string, repo: string, settings: Dict): Step {
  const { repositories } = providerOf(context);
  const failure = `Failed to configure repo '${name}'`;
  const { wanted, isCurrent } = attempt(failure, () => repositories.review(context, repo, settings));
  if (isCurrent) return succeeded(`Package repo '${name}' already configured`);
  const before = repositories.get(context, repo, settings);
  const isNew = before.size === 0;
  return {
    comment: `Package repo '${name}' would be configured. ${CAVEAT}`,
    changes: isNew ? { repo: name } : differences(wanted, before, wanted),
    apply() {
      attempt(failure, () => modifyRepository(context, repo, settings));
      const changes = isNew ? { repo } : differences(wanted, before, repositories.get(context, repo, settings));
      return succeeded(`Configured package repo '${name}'`, changes);
    },
  };
}

const managed = defineState({
  name: 'pkgrepo.managed',
  doc: 'Keeps a repository configured. With apt, `name` is its line of sources.list and the keywords are those of `pkg.mod_repo`; a `file` that ends in `.sources` gets the deb822 form. With dnf, `name` is its ID, `humanname` its title, and any other keyword an option of its `.repo` file.',
  unavailable: withoutProvider,
  params: {
    name: param.text(),
    ...HOSTING_PARAMS,
    aptkey: param.flag(true),
    kwargs: param.keywords(),
    enabled: switchParam(null),
    disabled: switchParam(null),
    allow_insecure_key: param.flag(true),
  },
  plan(context, args) {
    const { name, enabled, disabled, kwargs, aptkey } = args;
    if (enabled !== null && disabled !== null) return failed('Only one of enabled/disabled is allowed');
    const refusal = refusalOf(kwargs, args.allow_insecure_key);
    if (refusal) return failed(refusal);
    const given = kwargs.copy().update(dict({ aptkey, saltenv: context.saltenv }));
    const settings = providerOf(context).repositories.fromState(name, enabled ?? !disabled, given);
    return guarded(() => planRepository(context, name, repoOf(context, args), settings));
  },
});

function removeKey(context: Context, repo: string, settings: Dict): Outcome {
  const comment = `Removed repo ${repo}`;
  const keywords = new Dict([...settings].filter(([key]) => /^(keyid|keyid_ppa|aptkey|keydir)$/.test(str(key))));
  try {
    const keyid = context.call('pkg.del_repo_key', [repo], keywords);
    return succeeded(`${comment}, and keyid ${str(keyid)}`, { repo, keyid });
  } catch (error) {
    if (!isExpected(error)) throw error;
    return failed(`${comment}, but failed to remove key: ${causeOf(error)}`, { repo });
  }
}

const absent = defineState({
  name: 'pkgrepo.absent',
  doc: 'Keeps a repository, named as in `pkgrepo.managed`, out of the configuration. With apt, `keyid` or `keyid_ppa` also removes its key.',
  unavailable: withoutProvider,
  params: { name: param.text(), kwargs: param.keywords(), ...HOSTING_PARAMS },
  plan(context, args) {
    const { kwargs: settings } = args;
    const repo = repoOf(context, args);
    const hasKey = truthy(settings.get('keyid')) || truthy(settings.get('keyid_ppa'));
    if (hasKey && context.functions.get('pkg.del_repo_key')?.unavailable?.(context)) {
      return failed('Repo key management is not implemented for this platform');
    }
    return guarded(() => {
      if (!providerOf(context).repositories.has(context, repo, settings)) {
        return succeeded(`Package repo ${repo} is absent`);
      }
      return {
        comment: `Package repo '${repo}' will be removed. ${CAVEAT}`,
        apply() {
          removeRepository(context, repo, settings);
          return hasKey ? removeKey(context, repo, settings) : succeeded(`Removed repo ${repo}`, { repo });
        },
      };
    });
  },
});

export const repositoryStates = [managed, absent];
