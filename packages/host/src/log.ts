/** Salt's log levels, by their numeric rank. */
export const LOG_LEVELS = {
  all: 0,
  garbage: 1,
  trace: 5,
  debug: 10,
  profile: 15,
  info: 20,
  warning: 30,
  error: 40,
  critical: 50,
  quiet: 1000,
} as const;

export type LogLevel = keyof typeof LOG_LEVELS;

export function isLogLevel(name: unknown): name is LogLevel {
  return typeof name === 'string' && Object.hasOwn(LOG_LEVELS, name);
}

export interface LogRecord {
  readonly level: LogLevel;
  /** The part of the program that speaks, such as `brine.master`. */
  readonly name: string;
  readonly message: string;
}

export type LogSink = (record: LogRecord) => void;

export class Logger {
  readonly sink: LogSink;
  /** The sink drops every record below this rank, so a worker need not send those. */
  readonly quietBelow: number;
  private readonly name: string;
  private readonly warned = new Set<string>();

  constructor(sink: LogSink, name = 'brine', quietBelow = 0) {
    this.sink = sink;
    this.quietBelow = quietBelow;
    this.name = name;
  }

  child(name: string): Logger {
    return new Logger(this.sink, `${this.name}.${name}`, this.quietBelow);
  }

  log(level: LogLevel, message: string): void {
    this.sink({ level, name: this.name, message });
  }

  debug(message: string): void {
    this.log('debug', message);
  }

  info(message: string): void {
    this.log('info', message);
  }

  warning(message: string): void {
    this.log('warning', message);
  }

  /** For a fixed set of messages only: each one is remembered. */
  warnOnce(message: string): void {
    if (this.warned.has(message)) return;
    this.warned.add(message);
    this.warning(message);
  }

  error(message: string): void {
    this.log('error', message);
  }
}
