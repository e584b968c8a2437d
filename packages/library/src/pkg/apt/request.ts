// Reads what a user asks of an apt repository.
import { type Args, bindArguments, CommandError, type Context, InvocationError, param } from '@brine/plugin';
import { Dict, str, textAt } from '@brine/values';
import { isAbsolute } from '../../file/paths.ts';
import { commaListParam, switchParam } from '../params.ts';
import { isDeb822, MAIN_LIST, PARTS_FOLDER, parseLine, type Source } from './sources.ts';

const params = {
  kwargs: param.ignoredKeywords(),
  file: param.text(null),
  clean_file: param.flag(false),
  uri: param.text(null),
  dist: param.text(null),
  comps: commaListParam(null),
  architectures: commaListParam(null),
  types: param.texts(null),
  uris: param.texts(null),
  suites: param.texts(null),
  signedby: param.text(null),
  trusted: param.value(null),
  enabled: switchParam(null),
  disabled: switchParam(null),
  comments: param.texts(null),
  aptkey: param.flag(true),
  key_url: param.text(null),
  key_text: param.text(null),
  keyid: param.texts(null),
  keyserver: param.text(null),
  ppa_auth: param.text(null),
  saltenv: param.text('base'),
  consolidate: param.unsupported(false, 'it rewrites every file of sources'),
};

/** Keywords that are used elsewhere, or that an SLS passes for the sake of other distributions. */
const PASSED_OVER =
  /^(refresh(_db)?|keyid_ppa|keydir|type|humanname|baseurl|mirrorlist|metalink|(repo_|pkg_)?gpg\w+|autorefresh|priority|ssl\w+|failovermethod|metadata_expire|enabled_metadata)$/;

export interface Request extends Args<typeof params> {
  /** The source as `repo` alone gives it. */
  readonly named: Source;
  /** With the keywords applied. */
  readonly wanted: Source;
  /** Where a new source goes. */
  readonly path: string;
  /** `owner/name`, for a Launchpad archive. */
  readonly ppa: string | undefined;
}

export function readRequest(context: Context, repo: string, settings: Dict): Request {
  const known = new Dict([...settings].filter(([key]) => !PASSED_OVER.test(str(key))));
  const args = bindArguments({ name: 'pkg.mod_repo', params }, [], known, (message) => context.warn(message));
  const ppa = repo.startsWith('ppa:') ? repo.slice('ppa:'.length) : undefined;
  const codename = textAt(context.grains, 'oscodename') ?? '';
  const named = parseLine(ppa === undefined ? repo : ppaLine(context, ppa, codename, args.ppa_auth));
  if (!named) {
    const remedy = 'This must be the complete repo entry as seen in the sources file';
    throw new InvocationError(`Name ${repo} is not valid. ${remedy}`);
  }
  const path = args.file ?? (ppa ? `${PARTS_FOLDER}/${ppa.replace('/', '-')}-${codename}.list` : MAIN_LIST);
  if (!isAbsolute(path)) throw new InvocationError(`Specified file ${path} is not an absolute path`);
  if (args.clean_file && !args.file) throw new InvocationError("'clean_file' needs 'file'");
  if (!isDeb822(path) && [args.types, args.uris, args.suites].some((list) => list && list.length > 1)) {
    throw new InvocationError("Several types, uris or suites need a 'file' that ends in .sources");
  }
  return { ...args, named, wanted: amended(named, args), path, ppa };
}

/** Whether `repo` can name a source on this host at all. An SLS may use a dnf ID to say that something is absent. */
export function namesSource(context: Context, repo: string): boolean {
  return repo.startsWith('ppa:') ? hasPpas(context) : parseLine(repo) !== undefined;
}

function hasPpas({ grains }: Context): boolean {
  return ['Ubuntu', 'Mint', 'neon'].includes(textAt(grains, 'os') ?? '');
}

function ppaLine(context: Context, ppa: string, codename: string, auth: string | null): string {
  if (!hasPpas(context)) {
    throw new CommandError(`cannot parse "ppa:" style repo definitions: ppa:${ppa}`);
  }
  if (!/^\w[\w.+-]*\/[\w.+-]+$/.test(ppa)) throw new CommandError(`A PPA is named OWNER/NAME, not '${ppa}'`);
  return `deb ${auth ? `https://${auth}@private-` : 'http://'}ppa.launchpad.net/${ppa}/ubuntu ${codename} main`;
}

function amended(named: Source, args: Args<typeof params>): Source {
  const options = new Map(named.options);
  if (args.architectures?.length) options.set('arch', args.architectures.join());
  if (args.signedby) options.set('signed-by', args.signedby);
  if (args.trusted !== null) options.delete('trusted');
  if (/^(yes|true|with|on|enable|1)$/i.test(str(args.trusted))) options.set('trusted', 'yes');
  const source = {
    types: args.types ?? named.types,
    uris: args.uris ?? (args.uri ? [args.uri] : named.uris),
    suites: args.suites ?? (args.dist ? [args.dist] : named.suites),
    comps: args.comps ?? named.comps,
    disabled: args.disabled ?? (args.enabled === null ? named.disabled : !args.enabled),
    options,
    comment:
      args.comments
        ?.join(' ')
        .replace(/\s*\n\s*/g, ' ')
        .trim() ?? named.comment,
  };
  const values = [source.types, source.uris, source.suites, source.comps, [...options.values()]].flat();
  const broken = values.find((value) => /\s/.test(value) && !value.startsWith('cdrom:'));
  if (broken !== undefined) throw new InvocationError(`'${broken}' must be a single word`);
  return source;
}
