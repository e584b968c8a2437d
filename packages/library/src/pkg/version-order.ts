// The order of versions, by the rules in deb-version(7) and rpm-version(7). Running a tool for each pair would be slow.
import { compareText } from '@brine/values';

type Order = (a: string, b: string) => number;

function split(full: string): [epoch: string, version: string, release: string] {
  const [, epoch = '', version = '', release = ''] = /^(?:(\d+):)?(.*?)(?:-([^-]*))?$/s.exec(full) ?? [];
  return [epoch, version, release];
}

const compareDigits: Order = (a, b) => Math.sign(Number(BigInt(a) - BigInt(b)));

export const compareDebianVersions: Order = (a, b) => {
  const [left, right] = [split(a), split(b)];
  return (
    compareDigits(left[0], right[0]) || compareDebianPart(left[1], right[1]) || compareDebianPart(left[2], right[2])
  );
};

const compareDebianPart: Order = (a, b) => {
  // Text and digits by turns, starting with text.
  const [left, right] = [a.split(/(\d+)/), b.split(/(\d+)/)];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const order = (index % 2 === 0 ? compareDebianText : compareDigits)(left[index] ?? '', right[index] ?? '');
    if (order !== 0) return order;
  }
  return 0;
};

/** A tilde comes before even the end of the text, and letters come before other signs. */
function debianWeight(character: string): number {
  if (character === '~') return -1;
  if (character === '') return 0;
  return character.charCodeAt(0) + (/[a-z]/i.test(character) ? 0 : 256);
}

const compareDebianText: Order = (a, b) => {
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const order = debianWeight(a.charAt(index)) - debianWeight(b.charAt(index));
    if (order !== 0) return Math.sign(order);
  }
  return 0;
};

/** A version without a release equals any release of it. */
export const compareRpmVersions: Order = (a, b) => {
  const [left, right] = [split(a), split(b)];
  const order = compareDigits(left[0], right[0]) || compareRpmPart(left[1], right[1]);
  return order || (left[2] && right[2] ? compareRpmPart(left[2], right[2]) : 0);
};

const RPM_SEGMENT = /[~^]|\d+|[a-z]+/gi;
/** The kinds of segment, oldest first. The second is the end of the version. */
const RPM_KINDS = [/~/, /^$/, /\^/, /[a-z]/i, /\d/];

const compareRpmPart: Order = (a, b) => {
  const [left, right] = [a.match(RPM_SEGMENT) ?? [], b.match(RPM_SEGMENT) ?? []];
  const rank = (segment: string): number => RPM_KINDS.findIndex((kind) => kind.test(segment));
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const [x, y] = [left[index] ?? '', right[index] ?? ''];
    const order = rank(x) - rank(y) || (/\d/.test(x) ? compareDigits(x, y) : compareText(x, y));
    if (order !== 0) return Math.sign(order);
  }
  return 0;
};
