import { type Context, defineFunction, param } from '@brine/plugin';
import type { Dict } from '@brine/values';
import { isTrue } from './params.ts';
import { providerOf, withoutProvider as unavailable } from './providers.ts';
import { expireIndexes, refreshIndexes } from './refresh.ts';

function afterChange(context: Context, settings: Dict): void {
  expireIndexes(context);
  const isWanted = isTrue(settings.get('refresh_db') ?? settings.get('refresh') ?? true);
  if (isWanted && !providerOf(context).repositories.refreshesItself) refreshIndexes(context, {});
}

export function modifyRepository(context: Context, repo: string, settings: Dict): Dict {
  const result = providerOf(context).repositories.modify(context, repo, settings);
  afterChange(context, settings);
  return result;
}

export function removeRepository(context: Context, repo: string, settings: Dict): string {
  const message = providerOf(context).repositories.remove(context, repo, settings);
  afterChange(context, settings);
  return message;
}

const params = { repo: param.text(), kwargs: param.keywords() };

export const repositoryFunctions = [
  defineFunction({
    name: 'pkg.list_repos',
    doc: 'Describes every repository: by URI with apt, and by ID with dnf.',
    unavailable,
    params: { kwargs: param.keywords() },
    run: (context, { kwargs }) => providerOf(context).repositories.list(context, kwargs),
  }),
  defineFunction({
    name: 'pkg.get_repo',
    doc: 'Describes one repository, named by its line of sources.list or by its ID. Empty if there is none.',
    unavailable,
    params,
    run: (context, { repo, kwargs }) => providerOf(context).repositories.get(context, repo, kwargs),
  }),
  defineFunction({
    name: 'pkg.mod_repo',
    doc: 'Adds or changes a repository. With apt the keywords are `file`, `clean_file`, `dist`, `comps`, `architectures`, `signedby`, `trusted`, `disabled`, `comments`, `refresh`, `aptkey`, and a key from `key_url`, `key_text`, or `keyid` and `keyserver`. With dnf they are the options of its `.repo` file, and an empty value deletes one.',
    unavailable,
    params,
    run: (context, { repo, kwargs }) => modifyRepository(context, repo, kwargs),
  }),
  defineFunction({
    name: 'pkg.del_repo',
    doc: 'Removes a repository, and its file if that holds no other.',
    unavailable,
    params,
    run: (context, { repo, kwargs }) => removeRepository(context, repo, kwargs),
  }),
];
