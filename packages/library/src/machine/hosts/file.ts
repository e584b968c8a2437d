// Each edit leaves the bytes that Salt leaves, so that moving a host between the two changes nothing.
import { fieldsOf } from '@brine/grains';
import type { Context } from '@brine/plugin';
import { Dict, dict, str } from '@brine/values';
import { readLines, writeLines } from '../config-files.ts';

interface Address {
  readonly aliases: string[];
  comment?: string;
}

function parseLine(line: string): { ip: string | undefined; names: string[]; comment: string } {
  const [data = '', ...rest] = line.split('#');
  const [ip, ...names] = fieldsOf(data);
  return { ip, names, comment: rest.join('#').trim() };
}

function formatLine(ip: string, { aliases, comment }: Address): string {
  return `${`${ip}\t\t${aliases.join(' ')}${comment === undefined ? '' : `\t\t# ${comment}`}`.trim()}\n`;
}

export class HostsFile {
  private readonly path: string;
  private readonly lines: string[];
  /** Addresses, each with the names of all its lines, and whole-line comments under the keys `comment-N`. */
  private readonly entries = new Map<string, Address | string>();

  constructor(context: Context) {
    this.path = str(context.call('config.option', ['hosts.file']));
    this.lines = readLines(this.path);
    let comments = 0;
    for (const line of this.lines) {
      const { ip, names, comment } = parseLine(line);
      if (ip !== undefined) {
        const address = this.addressOrNew(ip);
        address.aliases.push(...names);
        if (comment) address.comment = comment;
      } else if (line.trim()) {
        this.entries.set(`comment-${comments++}`, line.trim());
      }
    }
  }

  address(ip: string): Readonly<Address> | undefined {
    const entry = this.entries.get(ip);
    return typeof entry === 'object' ? entry : undefined;
  }

  has(ip: string, name: string): boolean {
    return this.address(ip)?.aliases.includes(name) ?? false;
  }

  addressesOf(name: string): string[] {
    return [...this.entries.keys()].filter((ip) => this.has(ip, name));
  }

  toDict(): Dict {
    return new Dict(
      [...this.entries].map(([key, entry]) => [key, typeof entry === 'string' ? [entry] : dict({ ...entry })]),
    );
  }

  add(ip: string, name: string): void {
    if (this.has(ip, name)) return;
    this.addressOrNew(ip).aliases.push(name);
    this.writeEntries();
  }

  setComment(ip: string, comment: string): void {
    if (this.address(ip)?.comment === comment) return;
    this.addressOrNew(ip).comment = comment;
    this.writeEntries();
  }

  remove(ip: string, name: string): void {
    if (!this.has(ip, name)) return;
    const edit = (line: string): string => {
      const { ip: own, names, comment } = parseLine(line);
      if (own !== ip) return line;
      const kept = names.filter((other) => other !== name);
      return kept.length === 0 ? '' : `${ip}\t\t${kept.join(' ')} ${comment && `# ${comment}`}\n`;
    };
    writeLines(this.path, this.lines.map(edit));
  }

  /** Puts one line in place of all those for an address; none, if `names` is blank. */
  replace(ip: string, names: string, comment: string | null): void {
    const wanted = names.trim() && `${ip}\t\t${names}${comment ? `\t\t# ${comment}` : ''}\n`;
    const isOwn = (line: string): boolean => parseLine(line).ip === ip;
    const first = this.lines.findIndex(isOwn);
    const others = this.lines.filter((line) => !isOwn(line));
    writeLines(this.path, others.toSpliced(first < 0 ? others.length : first, 0, wanted));
  }

  private addressOrNew(ip: string): Address {
    const address = this.address(ip) ?? { aliases: [] };
    this.entries.set(ip, address);
    return address;
  }

  private writeEntries(): void {
    writeLines(
      this.path,
      [...this.entries].map(([key, entry]) => (typeof entry === 'string' ? `${entry}\n` : formatLine(key, entry))),
    );
  }
}
