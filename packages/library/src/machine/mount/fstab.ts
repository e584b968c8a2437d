import { fieldsOf } from '@brine/grains';
import { CommandError } from '@brine/plugin';
import { isFile } from '../../file/paths.ts';
import { readLines, writeLines } from '../config-files.ts';
import { escapeField } from './table.ts';

const FIELDS = ['device', 'name', 'fstype', 'opts', 'dump', 'pass_num'] as const;
type Field = (typeof FIELDS)[number];

/** One line of fstab. */
export type Entry = Readonly<Record<Field, string>>;

function parseLine(line: string): Entry | undefined {
  const [device = '#', name = '', fstype = '', opts, dump = '0', pass_num = '0'] = fieldsOf(line.replace(/\s#.*/, ''));
  return device.startsWith('#') || opts === undefined ? undefined : { device, name, fstype, opts, dump, pass_num };
}

export function readFstab(path: string): Entry[] {
  return readLines(path).flatMap((line) => parseLine(line) ?? []);
}

function matches(entry: Entry | undefined, wanted: Partial<Entry>, fields: readonly Field[] = FIELDS): boolean {
  const comparable = (field: Field, text: string): string =>
    field === 'opts' ? text.split(',').sort().join() : escapeField(text);
  return fields.every((field) => {
    const text = wanted[field];
    return entry && (text === undefined || comparable(field, entry[field]) === comparable(field, escapeField(text)));
  });
}

/** Types whose device says too little, or may be mounted in several places. */
const KNOWN_BY_PATH = 'none tmpfs sysfs proc fusectl debugfs securityfs devtmpfs cgroup nfs nfs4 glusterfs btrfs ceph';

function identifyingFields(matchOn: readonly string[], fstype: string): Field[] {
  if (matchOn.join() === 'auto') return [KNOWN_BY_PATH.split(' ').includes(fstype) ? 'name' : 'device'];
  const unknown = matchOn.filter((key) => !FIELDS.includes(key as Field));
  if (unknown.length > 0 || matchOn.length === 0)
    throw new CommandError(`Unrecognized keys in match_on: "${unknown.join(', ')}"`);
  return matchOn as Field[];
}

export interface FstabEdit {
  readonly verdict: 'present' | 'new' | 'change';
  write(): void;
}

/** Works out what it takes for the file to hold an entry. With `keepExisting`, a matching line is good as it is. */
export function planEntry(path: string, entry: Entry, matchOn: readonly string[], keepExisting = false): FstabEdit {
  if (!isFile(path)) throw new CommandError(`Bad config file "${path}"`);
  const blank = FIELDS.find((field) => entry[field] === '');
  if (blank) throw new CommandError(`The ${blank} of an fstab entry cannot be empty`);
  const fields = identifyingFields(matchOn, entry.fstype);
  const [device, name, fstype, opts, dump, pass] = FIELDS.map((field) => escapeField(entry[field]));
  const wanted = `${device}\t\t${name}\t${fstype}\t${opts}\t${dump} ${pass}\n`;
  const lines = readLines(path);
  const isOwn = (line: string): boolean => matches(parseLine(line), entry, fields);
  const isStale = (line: string): boolean => !keepExisting && isOwn(line) && !matches(parseLine(line), entry);
  if (!lines.some(isOwn)) return { verdict: 'new', write: () => writeLines(path, [...lines, wanted]) };
  if (!lines.some(isStale)) return { verdict: 'present', write() {} };
  return {
    verdict: 'change',
    write: () =>
      writeLines(
        path,
        lines.map((line) => (isStale(line) ? wanted : line)),
      ),
  };
}

export function hasEntry(path: string, name: string, device?: string | null): boolean {
  return readFstab(path).some((entry) => matches(entry, { name, device: device ?? undefined }));
}

export function removeEntry(path: string, name: string, device?: string | null): void {
  if (!hasEntry(path, name, device)) return;
  writeLines(
    path,
    readLines(path).filter((line) => !matches(parseLine(line), { name, device: device ?? undefined })),
  );
}
