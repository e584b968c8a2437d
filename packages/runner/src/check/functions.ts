import { type AnyFunction, type Context, moduleOf, Registry } from '@brine/plugin';
import { Dict, deepCopy, str, type Value } from '@brine/values';
import type { Elsewhere } from './extensions.ts';
import { Attempt, abandon, findOpaque, fingerprint, Unknown } from './unknown.ts';

type Condition = (context: Context, args: readonly Value[], kwargs: Dict) => boolean;

/** Their results follow from their arguments, grains, pillar, options and the tree, and they do nothing else. */
const PURE = Object.entries({
  config: 'get option merge dot_vals backup_mode manage_mode valid_fileproto',
  cp: 'envs list_master list_master_dirs list_master_symlinks list_states',
  defaults: 'get merge update deepcopy',
  file: 'basename dirname join normpath pardir',
  grains: 'get has_value items item ls equals filter_by',
  hashutil:
    'base64_b64decode base64_b64encode base64_decodestring base64_encodestring digest github_signature ' +
    'hmac_compute hmac_signature md5_digest sha256_digest sha512_digest',
  jinja: 'load_map import_yaml import_json',
  match: 'compound data filter_by glob grain grain_pcre ifelse list pcre pillar pillar_pcre search_by',
  pillar: 'get item items keys ls obfuscate raw filter_by',
  random: 'hash str_encode',
  slsutil: 'banner boolstr deserialize dir_exists file_exists findup merge merge_all path_exists serialize update',
  test: 'echo false ping true',
}).flatMap(([module, names]) => names.split(' ').map((name) => `${module}.${name}`));

const argument = (args: readonly Value[], kwargs: Dict, position: number, name: string): Value =>
  args[position] ?? kwargs.get(name) ?? null;

const isServed: Condition = (_, args, kwargs) => {
  const path = argument(args, kwargs, 0, 'path');
  return path === null || str(path).startsWith('salt://');
};

const ALLOWED: ReadonlyMap<string, Condition> = new Map([
  ...PURE.map((name): [string, Condition] => [name, () => true]),
  ['slsutil.renderer', isServed],
  ['pillar.file_exists', ({ opts }) => opts.get('__role') === 'master'],
]);

/** A template that asks for a setting, and gives no default, counts on finding it. */
function noteMiss(name: string, args: readonly Value[], kwargs: Dict, result: Value): Value {
  const isMiss = result === '' && /^config\.(?:get|option)$/.test(name) && args.length === 1 && !kwargs.has('default');
  if (isMiss) Attempt.current.missedOption ??= str(args[0] ?? null);
  return result;
}

/** Through such a result, a pillar template could add a source to `ext_pillar` or a folder to the roots. */
const mayHoldMasterOptions = ({ opts }: Context, name: string): boolean =>
  moduleOf(name) === 'config' && opts.get('__role') === 'master';

const isContainer = (value: Value): boolean => value instanceof Dict || Array.isArray(value);

/** What templates may call: the pure functions as they are, and for any other one that exists, an unknown value. */
export class SealedFunctions extends Registry<AnyFunction> {
  private readonly builtIn: Registry<AnyFunction>;
  private readonly elsewhere: Elsewhere;
  private readonly sealed = new Map<string, AnyFunction | undefined>();

  constructor(builtIn: Registry<AnyFunction>, elsewhere: Elsewhere) {
    super([]);
    this.builtIn = builtIn;
    this.elsewhere = elsewhere;
  }

  override get(name: string): AnyFunction | undefined {
    if (!this.sealed.has(name)) this.sealed.set(name, this.seal(name));
    return this.sealed.get(name);
  }

  override names(): string[] {
    return abandon("the list of the minion's functions");
  }

  override inModule(module: string): string[] {
    return this.elsewhere.hasModule(module) ? [`${module}.*`] : this.builtIn.inModule(module);
  }

  override advice(name: string): string {
    return this.builtIn.advice(name);
  }

  /** Whether every minion has it, or none. */
  isSettled(name: string): boolean {
    return !this.elsewhere.has(name) && this.builtIn.get(name)?.unavailable === undefined;
  }

  private seal(name: string): AnyFunction | undefined {
    const isCustom = this.elsewhere.isCustom(name);
    const real = isCustom ? undefined : this.builtIn.get(name);
    if (!real && !this.elsewhere.has(name)) return undefined;
    const isAllowed = real && ALLOWED.get(real.name);
    const invoke = (context: Context, args: readonly Value[], kwargs = new Dict()): Value => {
      if (real && moduleOf(name) === 'log') return true;
      if (isAllowed) {
        const opaque = Attempt.current.hasOpaque ? findOpaque([...args, kwargs]) : undefined;
        if (opaque) abandon(opaque.subject);
        if (isAllowed(context, args, kwargs)) {
          const result = noteMiss(name, args, kwargs, real.invoke(context, args, kwargs));
          return mayHoldMasterOptions(context, name) ? deepCopy(result) : result;
        }
      }
      // It may change what it is given.
      if (isCustom && [...args, ...kwargs.values()].some(isContainer)) abandon(name);
      return new Unknown(name, name + fingerprint([...args, kwargs]));
    };
    return { name, doc: '', params: {}, invoke };
  }
}
