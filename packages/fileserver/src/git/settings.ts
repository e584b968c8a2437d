import { UserError } from '@brine/host';
import { Dict, didYouMean, numberAt, sequenceItems, str, truthy, type Value } from '@brine/values';

export type GitRole = 'gitfs' | 'git_pillar';

const SHARED = `base fallback root ssl_verify refspecs ref_types disable_saltenv_mapping proxy depth
  user password insecure_auth privkey pubkey passphrase name all_saltenvs mountpoint`;
const PER_REMOTE: Readonly<Record<GitRole, string[]>> = {
  gitfs: `${SHARED} saltenv saltenv_whitelist saltenv_blacklist update_interval`.split(/\s+/),
  git_pillar: `${SHARED} env`.split(/\s+/),
};

/** The options of one remote: its own, or else the general ones such as `gitfs_root`. */
export class RemoteSettings {
  readonly own: Dict;
  private readonly opts: Dict;
  private readonly role: GitRole;
  private readonly label: string;

  /** `label` names the remote in messages. `listed` is what follows its URL, if anything does. */
  constructor(opts: Dict, role: GitRole, label: string, listed: Value | undefined) {
    this.opts = opts;
    this.role = role;
    this.label = label;
    this.own = listed === undefined ? new Dict() : this.mapping(listed, 'its options');
    for (const name of this.own.keys().map(str)) {
      if (!PER_REMOTE[role].includes(name))
        this.fail(`'${name}' is not an option.${didYouMean(name, PER_REMOTE[role])}`);
    }
  }

  general(name: string): Value {
    return this.opts.get(`${this.role}_${name}`) ?? null;
  }

  text(name: string): string {
    const value = this.value(name);
    if (value instanceof Dict || Array.isArray(value)) this.fail(`'${name}' must be text`);
    return value === null ? '' : str(value);
  }

  flag(name: string): boolean {
    return truthy(this.value(name));
  }

  /** A list, or text with commas. */
  texts(name: string): string[] {
    const items = sequenceItems(this.value(name)) ?? [this.text(name)];
    return items.flatMap((item) => (items.length > 1 ? [str(item)] : str(item).split(/\s*,\s*/))).filter(Boolean);
  }

  seconds(name: string): number {
    const seconds = this.own.has(name) ? Number(this.text(name)) : numberAt(this.opts, `${this.role}_${name}`);
    return seconds !== undefined && seconds > 0 ? seconds : this.fail(`'${name}' must be a number above zero`);
  }

  /** Salt writes a mapping here as a list of one-key mappings. */
  mapping(value: Value, what: string): Dict {
    const items = value instanceof Dict ? [value] : sequenceItems(value);
    if (!items?.every((item) => item instanceof Dict)) this.fail(`${what} must be a list of '- name: value' lines`);
    return new Dict(items.flatMap((item) => [...item]));
  }

  fail(problem: string): never {
    throw new UserError(`In the ${this.role} remote '${this.label}': ${problem}`);
  }

  private value(name: string): Value {
    return this.own.get(name) ?? this.general(name);
  }
}
