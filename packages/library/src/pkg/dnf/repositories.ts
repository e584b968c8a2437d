import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listDirIfExists, writeFileAtomic } from '@brine/host';
import { CommandError, type Context, InvocationError } from '@brine/plugin';
import { compareText, Dict, repr, str, truthy, type Value } from '@brine/values';
import { isDirectory, isFile, realPath } from '../../file/paths.ts';
import { complaintOf, operand } from '../../service/tools.ts';
import { commaListParam, isTrue } from '../params.ts';
import type { Repositories } from '../provider.ts';
import { commentLines, formatSection, optionText, type RepoFile, readRepoFile } from './repo-file.ts';
import { runDnf } from './run.ts';

const CONFIG_FILES = ['/etc/yum/yum.conf', '/etc/yum.conf', '/etc/dnf/dnf.conf'];
const USUAL_FOLDERS = ['/etc/yum/repos.d', '/etc/yum.repos.d'];
/** The options that say where the packages are. A repository has one of them. */
const LINKS = ['baseurl', 'mirrorlist', 'metalink'];
/** Keywords that are not options of the repository. */
const OWN_KEYWORDS = ['basedir', 'saltenv', 'aptkey', 'strict_config'];
/** Keywords for apt. Salt writes them to the file, where dnf passes over them; they are no reason for a change. */
const FOREIGN_KEYWORDS = /^(refresh(_db)?|(clean_)?file|key(id|server|_url|_text)|dist|comps|architectures)$/;

function foldersOf(settings: Dict): string[] {
  const config = CONFIG_FILES.find(isFile);
  const configured = config && readRepoFile(config).sections.get('main')?.get('reposdir');
  const chosen = [settings.get('basedir'), configured].find(truthy);
  return chosen ? commaListParam().convert(chosen) : USUAL_FOLDERS;
}

function readFiles(settings: Dict): RepoFile[] {
  return foldersOf(settings).flatMap((folder) => {
    const names = listDirIfExists(folder).filter((name) => name.endsWith('.repo'));
    return names.sort(compareText).map((name) => readRepoFile(join(folder, name)));
  });
}

function idOf(repo: string): string {
  const [, owner, project] = /^copr:([^/]+)\/(.+)$/.exec(repo) ?? [];
  return owner ? `copr:copr.fedorainfracloud.org:${owner.replace(/^@/, 'group_')}:${project}` : repo;
}

function fileOf(repo: string, settings: Dict): RepoFile | undefined {
  return readFiles(settings).findLast(({ sections }) => sections.has(idOf(repo)));
}

function get(_context: Context, repo: string, settings: Dict): Dict {
  return fileOf(repo, settings)?.sections.get(idOf(repo)) ?? new Dict();
}

function optionsOf(settings: Dict): Dict {
  const options = new Dict([...settings].filter(([key]) => !OWN_KEYWORDS.includes(str(key))));
  const invalid = options.keys().find((key) => !/^[\w.-]+$/.test(str(key)));
  if (invalid !== undefined) throw new InvocationError(`${repr(invalid)} is not the name of an option`);
  return options;
}

/** An empty value deletes its option. */
const isDeletion = (value: Value): boolean => !truthy(value) && value !== 0 && value !== false;

function isInEffect(key: string, value: Value, current: Value | undefined): boolean {
  if (FOREIGN_KEYWORDS.test(key)) return true;
  if (current === undefined) return isDeletion(value) || (key === 'enabled' && isTrue(value));
  if (key === 'comments') return commentLines(value) === commentLines(current);
  if (typeof value === 'boolean') return value === /^(1|true|yes|on)$/i.test(str(current));
  return !isDeletion(value) && optionText(value).replace(/\s*\n\s*/g, '\n') === str(current).trim();
}

function revise(section: Dict, options: Dict): void {
  const links = LINKS.filter((key) => truthy(options.get(key)));
  if (links.length > 1) throw new InvocationError(`One and only one of ${LINKS.join(', ')} can be used`);
  if (isDeletion(options.get('name') ?? true)) throw new InvocationError('The repo name cannot be deleted');
  for (const key of LINKS) if (links.length > 0 && key !== links[0]) section.delete(key);
  for (const [key, value] of options) {
    if (isDeletion(value)) section.delete(key);
    else section.set(key, value);
  }
  if (!LINKS.some((key) => section.has(key))) throw new InvocationError(`A repo needs one of ${LINKS.join(', ')}`);
}

function newFile(repo: string, settings: Dict): RepoFile {
  if (!/^[\w.:-]+$/.test(repo)) throw new InvocationError(`${repr(repo)} is not a valid ID for a repo`);
  const folders = foldersOf(settings);
  const folder = folders.find(isDirectory);
  const refuse = (reason: string): Error =>
    new InvocationError(`The repo does not exist and needs to be created, but ${reason}`);
  if (!folder) throw refuse(`none of the following basedir directories exist: ${repr(folders)}`);
  if (!truthy(settings.get('name'))) throw refuse('a name was not given');
  if (!LINKS.some((key) => truthy(settings.get(key)))) throw refuse(`none of ${LINKS.join(', ')} was given`);
  // The file may be there already, with other repositories in it.
  return readRepoFile(join(folder, `${repo}.repo`));
}

function save({ path, header, sections }: RepoFile): void {
  writeFileAtomic(realPath(path), header + [...sections].map((entry) => formatSection(...entry)).join(''));
}

function modify(context: Context, repo: string, settings: Dict): Dict {
  if (idOf(repo) !== repo && !fileOf(repo, settings)) {
    const project = repo.slice('copr:'.length);
    const result = runDnf(context, ['copr', 'enable', operand(project)]);
    if (result.status !== 0) throw new CommandError(`Unable to add COPR '${project}': ${complaintOf(result)}`);
  }
  const file = fileOf(repo, settings) ?? newFile(repo, settings);
  const section = file.sections.get(idOf(repo)) ?? new Dict();
  revise(section, optionsOf(settings));
  file.sections.set(idOf(repo), section);
  save(file);
  for (const each of file.sections.values()) each.delete('comments');
  return new Dict([[file.path, new Dict(file.sections)]]);
}

function remove(_context: Context, repo: string, settings: Dict): string {
  const id = idOf(repo);
  const file = fileOf(repo, settings);
  if (!file) return `Error: the ${id} repo does not exist in ${repr(foldersOf(settings))}`;
  file.sections.delete(id);
  if (file.sections.size > 0) {
    // Here Salt also puts a blank line above each section.
    const sections = [...file.sections].map((entry) => `\n${formatSection(...entry)}`);
    writeFileAtomic(realPath(file.path), file.header + sections.join(''));
    return `Repo ${id} has been removed from ${file.path}`;
  }
  rmSync(file.path);
  return `File ${file.path} containing repo ${id} has been removed`;
}

export const repositories: Repositories = {
  hosting: 'copr',
  refreshesItself: true,
  list: (_context, settings) =>
    new Dict(
      readFiles(settings).flatMap(({ path, sections }) =>
        [...sections].map(([id, section]) => [id, section.set('file', path)] as const),
      ),
    ),
  get,
  review(context, repo, settings) {
    const [current, wanted] = [get(context, repo, settings), optionsOf(settings)];
    const isCurrent = [...wanted].every(([key, value]) => isInEffect(str(key), value, current.get(key)));
    return { wanted, isCurrent: current.size > 0 && isCurrent };
  },
  modify,
  has: (_context, repo, settings) => fileOf(repo, settings) !== undefined,
  remove,
  fromState: (name, enabled, args) => args.set('name', args.pop('humanname') ?? name).set('enabled', enabled),
};
