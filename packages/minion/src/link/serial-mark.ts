import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { readTextIfExists, writeFileAtomic } from '@brine/host';
import { type Dict, textAt } from '@brine/values';

const FORMAT = 1;
/** Each master has one key at a time, so this is room for every master and its last few keys. */
const SAVED_KEYS = 32;

/** The latest publication seen from one master. Serials count up under each shared key, and start again with the next. */
export class SerialMark {
  private readonly path: string;
  private keyText = '';
  private serial = 0;

  constructor(opts: Dict) {
    this.path = join(textAt(opts, 'cachedir') ?? '', 'last_publication');
  }

  /** False for a repeat. */
  advance(keyText: string, serial: number): boolean {
    if (keyText !== this.keyText) [this.keyText, this.serial] = [keyText, this.read().get(digestOf(keyText)) ?? 0];
    if (serial <= this.serial) return false;
    this.serial = serial;
    return true;
  }

  /** So that a recording of the publish port cannot make the next daemon run a job again. All masters share the file. */
  save(): void {
    const [saved, digest] = [this.read(), digestOf(this.keyText)];
    const serial = Math.max(this.serial, saved.get(digest) ?? 0);
    saved.delete(digest);
    const lines = [[digest, serial], ...saved].slice(0, SAVED_KEYS).map((mark) => `${FORMAT} ${mark.join(' ')}\n`);
    writeFileAtomic(this.path, lines.join(''), { mode: 0o600, durable: false });
  }

  private read(): Map<string, number> {
    const lines = (readTextIfExists(this.path) ?? '').split('\n').map((line) => line.split(' '));
    const known = lines.filter(([format]) => Number(format) === FORMAT);
    return new Map(known.map(([, digest = '', serial]) => [digest, Number(serial) || 0]));
  }
}

function digestOf(keyText: string): string {
  return createHash('sha256').update(keyText).digest('hex');
}
