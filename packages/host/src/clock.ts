/** The time in UTC with microseconds, as `2026-01-02T03:04:05.678901`. Each call gives a later one. */
export function uniqueTimestamp(): string {
  const micros = Date.now() * 1000;
  // After the clock is set back, follow it rather than crawl on from the old time.
  latest = micros > latest || latest - micros > 1_000_000 ? micros + spread() : latest + 1;
  const fraction = String(latest % 1_000_000).padStart(6, '0');
  const second = Math.floor(latest / 1_000_000);
  if (second !== written.second) written = { second, text: new Date(second * 1000).toISOString().slice(0, 19) };
  return `${written.text}.${fraction}`;
}

let latest = 0;
let written = { second: -1, text: '' };

/** The wall clock has only milliseconds; this keeps two processes from choosing the same microsecond. */
function spread(): number {
  return Number((process.hrtime.bigint() / 1000n) % 1000n);
}

/** A job id: the time as `YYYYMMDDhhmmssffffff`. */
export function generateJid(): string {
  return uniqueTimestamp().replace(/\D/g, '');
}

/** Salt's form, with the suffix that `unique_jid` adds. */
export function isJid(text: unknown): text is string {
  return typeof text === 'string' && /^\d{20}(?:_\d{1,10})?$/.test(text);
}

/** Blocks the process. Only for workers and commands. */
export function sleepSync(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400, w: 7 * 86_400 };

/** The seconds in a span such as `90`, `15m`, `12h` or `7d`. */
export function parseSpan(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([smhdw]?)$/.exec(text) ?? [];
  return amount === undefined ? undefined : Number(amount) * (UNIT_SECONDS[unit] ?? 1);
}
