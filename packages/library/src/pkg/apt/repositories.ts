import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { which, writeFileAtomic } from '@brine/host';
import { CommandError, type Context, InvocationError } from '@brine/plugin';
import { Dict, dict, listAt } from '@brine/values';
import { realPath } from '../../file/paths.ts';
import { complaintOf } from '../../service/tools.ts';
import type { Repositories } from '../provider.ts';
import { canUseAptKey, installKey, isKeyMissing, proxyVariables } from './keys.ts';
import { namesSource, type Request, readRequest } from './request.ts';
import { runApt } from './run.ts';
import * as sources from './sources.ts';
import { AXES, formatLine, includes, isDeb822, type Piece, type Source, type SourcesFile } from './sources.ts';

interface Found {
  readonly file: SourcesFile;
  readonly piece: Piece;
  readonly source: Source;
}

function everySource(): Found[] {
  return sources
    .readSources()
    .flatMap((file) => file.pieces.flatMap((piece) => (piece.source ? { file, piece, source: piece.source } : [])));
}

const architecturesOf = ({ options }: Source): string[] => options.get('arch')?.split(',') ?? [];
const isSameSet = (a: readonly string[], b: readonly string[]): boolean =>
  [...a].sort().join() === [...b].sort().join();

/** Whether `source` provides the first type, URI and suite of `sought`, and one of its components. */
function overlaps(source: Source, sought: Source): boolean {
  const sharesComponent = sought.comps.length === 0 || sought.comps.some((comp) => source.comps.includes(comp));
  return sharesComponent && AXES.every((axis) => includes(source[axis], sought[axis][0] ?? ''));
}

/** The ways to write what a request means. Launchpad's archives have an old address and a new one. */
function spellings({ wanted, named, ppa }: Request): Source[] {
  return [wanted, named, ...(ppa ? [{ ...wanted, uris: [`https://ppa.launchpadcontent.net/${ppa}/ubuntu`] }] : [])];
}

/** The source that a request is about. One that is in use comes before a copy that is commented out. */
function find(request: Request): (Found & { sought: Source }) | undefined {
  const all = everySource();
  const found = spellings(request).flatMap((sought) =>
    all.filter(({ source }) => overlaps(source, sought)).map((each) => ({ ...each, sought })),
  );
  return found.find(({ source }) => !source.disabled) ?? found[0];
}

/** One type, URI and suite of a source, in Salt's terms. */
function describe({ file, piece, source }: Found, [type, uri, dist]: readonly (string | undefined)[]): Dict {
  const options = new Map([...source.options].filter(([key]) => ['arch', 'signed-by', 'trusted'].includes(key)));
  const single = { ...source, types: [type ?? ''], uris: [uri ?? ''], suites: [dist ?? ''], options, comment: '' };
  const { comps, disabled, suites, types, uris } = source;
  return dict({
    ...{ file: file.path, comps, disabled, enabled: !disabled, dist, suites, type, types, uri, uris },
    line: isDeb822(file.path) ? formatLine(single) : piece.text.trim(),
    architectures: architecturesOf(source),
    signedby: options.get('signed-by') ?? (isDeb822(file.path) ? null : ''),
  });
}

function get(context: Context, repo: string, settings: Dict): Dict {
  const found = namesSource(context, repo) && find(readRequest(context, repo, settings));
  if (!found) return new Dict();
  const asWritten = AXES.map((axis) => found.source[axis].find((value) => includes(found.sought[axis], value)));
  return describe(found, asWritten);
}

/** What the source that was found should become. It keeps what the request says nothing about. */
function revised(request: Request, { source, file, sought }: Found & { sought: Source }): Source {
  const { wanted } = request;
  if (request.ppa)
    return { ...source, ...Object.fromEntries(AXES.map((axis) => [axis, sought[axis]])), disabled: wanted.disabled };
  const isManaged = (key: string): boolean =>
    !isDeb822(file.path) || ['arch', 'signed-by'].includes(key) || (key === 'trusted' && request.trusted !== null);
  const options = new Map([...[...source.options].filter(([key]) => !isManaged(key)), ...wanted.options]);
  return { ...wanted, options, comment: request.comments ? wanted.comment : source.comment };
}

function isAsWanted({ source }: Found, wanted: Source): boolean {
  const optionsOf = ({ options }: Source): string[] =>
    [...options].map(([key, value]) => `${key}=${value.split(',').sort().join()}`);
  const commentOf = ({ comment }: Source): string => comment.replace(/^#*\s*/, '').trimEnd();
  return (
    AXES.every((axis) => wanted[axis].every((value) => includes(source[axis], value))) &&
    source.disabled === wanted.disabled &&
    isSameSet(source.comps, wanted.comps) &&
    isSameSet(optionsOf(source), optionsOf(wanted)) &&
    commentOf(source) === commentOf(wanted)
  );
}

/** The files that a request changes, as they should be. */
function edits(request: Request): SourcesFile[] {
  const found = find(request);
  const home = sources.readSourcesFile(request.path);
  if (!found) {
    const kept = request.clean_file ? [] : home.pieces;
    return [{ path: home.path, pieces: [...kept, sources.pieceFor(home.path, request.wanted)] }];
  }
  const { file, piece, source } = found;
  const wanted = revised(request, found);
  const inUse = home.pieces.flatMap((each) => (each.source && !each.source.disabled ? each.source : []));
  const isHome = file.path === home.path;
  const isCrowded = inUse.length > (isHome && !source.disabled ? 1 : 0) || (isHome && rest(request, found).length > 0);
  const mustClean = request.clean_file && isCrowded;
  if (mustClean && isHome) return [{ path: home.path, pieces: [sources.pieceFor(home.path, wanted)] }];
  const isCurrent =
    isAsWanted(found, wanted) && AXES.every((axis) => isSameSet(request[axis] ?? source[axis], source[axis]));
  const changed = isCurrent ? [] : [replaced(file, [piece], () => [wanted, ...rest(request, found)])];
  return mustClean ? [...changed, { path: home.path, pieces: [] }] : changed;
}

/** What else a paragraph provides. A request that lists types, URIs or suites speaks for all of them. */
function rest(request: Request, { source, sought }: Found & { sought: Source }): Source[] {
  const lists = AXES.map((axis) => [axis, request[axis] ? source[axis] : sought[axis]]);
  return sources.without(source, { ...sought, ...Object.fromEntries(lists) });
}

function replaced(file: SourcesFile, old: readonly Piece[], by: (source: Source) => Source[]): SourcesFile {
  const pieces = file.pieces.flatMap((piece) =>
    piece.source && old.includes(piece) ? by(piece.source).map((source) => sources.pieceFor(file.path, source)) : piece,
  );
  return { path: file.path, pieces };
}

function save(file: SourcesFile): void {
  writeFileAtomic(realPath(file.path), sources.formatFile(file));
}

function review(context: Context, repo: string, settings: Dict): { wanted: Dict; isCurrent: boolean } {
  const request = readRequest(context, repo, settings);
  const found = find(request);
  const source = { ...(found ? revised(request, found) : request.wanted), comment: '' };
  const file = found?.file ?? { path: request.path, pieces: [] };
  const firsts = AXES.map((axis) => source[axis][0]);
  const wanted = describe({ file, source, piece: sources.pieceFor(file.path, source) }, firsts);
  for (const key of ['file', 'enabled']) wanted.delete(key);
  return { wanted, isCurrent: edits(request).length === 0 && !isKeyMissing(request) };
}

function modify(context: Context, repo: string, settings: Dict): Dict {
  const request = readRequest(context, repo, settings);
  const { options } = request.wanted;
  const isNew = !find(request);
  if (isNew && request.ppa && !request.ppa_auth && which('apt-add-repository')) {
    const variables = { env: proxyVariables(context) };
    const result = runApt(context, ['apt-add-repository', '-y', repo], variables);
    if (result.status !== 0) throw new CommandError(`Unable to add PPA '${request.ppa}': ${complaintOf(result)}`);
  } else {
    const isUnverifiable =
      !(request.aptkey && canUseAptKey()) && !options.has('signed-by') && options.get('trusted') !== 'yes';
    if (isNew && isUnverifiable)
      throw new InvocationError("missing 'signedby' or 'trusted' option when apt-key is missing");
    installKey(context, request, isNew);
  }
  for (const file of edits(request)) save(file);
  return new Dict([[repo, get(context, repo, settings)]]);
}

/** The sources to remove or trim. A Launchpad archive's source packages go with it. */
function removals(request: Request): (Found & { sought: Source })[] {
  const all = everySource();
  return spellings(request).flatMap((spelling) => {
    const sought = request.ppa ? { ...spelling, types: ['deb', 'deb-src'] } : spelling;
    const isMeant = ({ source }: Found): boolean =>
      sought.types.some((type) => overlaps(source, { ...sought, types: [type] })) &&
      isSameSet(architecturesOf(source), architecturesOf(sought));
    return all.filter(isMeant).map((each) => ({ ...each, sought }));
  });
}

function remove(context: Context, repo: string, settings: Dict): string {
  const found = removals(readRequest(context, repo, settings));
  if (found.length === 0) throw new CommandError(`Repo ${repo} doesn't exist in the sources.list(s)`);
  const trimmed = (source: Source): Source[] => {
    const sought = found.find((each) => each.source === source)?.sought ?? source;
    const comps = sought.comps.length > 0 ? source.comps.filter((comp) => !sought.comps.includes(comp)) : [];
    const shared = AXES.map((axis) => [axis, source[axis].filter((value) => includes(sought[axis], value))]);
    return [
      ...(comps.length > 0 ? [{ ...source, ...Object.fromEntries(shared), comps }] : []),
      ...sources.without(source, sought),
    ];
  };
  const pieces = found.map(({ piece }) => piece);
  const messages = [...new Set(found.map(({ file }) => file))].map((old) => {
    const file = replaced(old, pieces, trimmed);
    if (dirname(file.path) === sources.PARTS_FOLDER && !file.pieces.some(({ source }) => source)) {
      rmSync(file.path);
      return `File ${file.path} containing repo '${repo}' has been removed.`;
    }
    save(file);
    return `Repo '${repo}' has been removed from ${file.path}.\n`;
  });
  return messages.join('');
}

function list(): Dict {
  const byUri = new Dict();
  for (const found of everySource()) {
    const { types, uris, suites } = found.source;
    for (const uri of uris) {
      const entries = suites.flatMap((suite) => types.map((type) => describe(found, [type, uri, suite])));
      byUri.set(uri, [...(listAt(byUri, uri) ?? []), ...entries]);
    }
  }
  return byUri;
}

export const repositories: Repositories = {
  hosting: 'ppa',
  refreshesItself: false,
  list,
  get,
  review,
  modify,
  has: (context, repo, settings) =>
    namesSource(context, repo) && removals(readRequest(context, repo, settings)).length > 0,
  remove,
  fromState: (_name, enabled, args) => args.set('disabled', !enabled),
};
