import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { readTextIfExists, writeFileAtomic } from '@brine/host';
import { type Dict, textAt } from '@brine/values';

const FORMAT = 1;

/** The latest publication seen. Serials count up under each shared key, and start again with the next. */
export class SerialMark {
  private readonly path: string;
  private keyText = '';
  private serial = 0;

  constructor(opts: Dict) {
    this.path = join(textAt(opts, 'cachedir') ?? '', 'last_publication');
  }

  /** False for a repeat. */
  advance(keyText: string, serial: number): boolean {
    if (keyText !== this.keyText) [this.keyText, this.serial] = [keyText, this.saved(keyText)];
    if (serial <= this.serial) return false;
    this.serial = serial;
    return true;
  }

  /** So that a recording of the publish port cannot make the next daemon run a job again. */
  save(): void {
    writeFileAtomic(this.path, `${FORMAT} ${digestOf(this.keyText)} ${this.serial}\n`, { mode: 0o600, durable: false });
  }

  private saved(keyText: string): number {
    const [format, digest, serial] = readTextIfExists(this.path)?.split(' ') ?? [];
    return Number(format) === FORMAT && digest === digestOf(keyText) ? Number(serial) || 0 : 0;
  }
}

function digestOf(keyText: string): string {
  return createHash('sha256').update(keyText).digest('hex');
}
