import { dirname, resolve } from 'node:path';
import { LOG_LEVELS, parseSpan } from '@brine/host';
import { Float, type Value } from '@brine/values';

/** One command-line option. */
export interface Flag {
  /** Every spelling, separated by spaces: `-b --batch --batch-size`. */
  readonly names: string;
  /** Salt's name for the setting: its key in a Saltfile, in the config and in `CommandLine.options`. */
  readonly key: string;
  readonly help: string;
  /** The placeholder for its value in the help. A flag without one is a switch. */
  readonly value?: string;
  /** Converts the value; undefined rejects it. The default keeps the text. */
  readonly read?: Reader;
  /** What a switch stores. Default: true. */
  readonly stores?: Value;
  /** Whether each use adds to a list. */
  readonly repeats?: boolean;
  /** One of Salt's options that Brine lacks: it is left out of the help, and using it is an error. */
  readonly unsupported?: boolean;
}

export interface Reader {
  /** Completes "expected ...". */
  readonly expected: string;
  /** For completion. */
  readonly choices?: readonly string[];
  convert(text: string): Value | undefined;
}

export const INTEGER: Reader = {
  expected: 'an integer',
  convert: (text) => (/^[+-]?\d{1,15}$/.test(text) ? Number(text) : undefined),
};

export const DECIMAL: Reader = {
  expected: 'a number',
  convert: (text) => (text.trim() !== '' && Number.isFinite(Number(text)) ? new Float(Number(text)) : undefined),
};

/** Gives whole seconds. */
export const SPAN: Reader = {
  expected: 'a span such as 90s, 15m, 12h or 7d',
  convert: (text) => Math.ceil(parseSpan(text) ?? 0) || undefined,
};

export const BOOLEAN: Reader = {
  expected: 'True or False',
  convert: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
};

/** A path, made absolute from the current directory. */
export const PATH: Reader = { expected: 'a path', convert: (text) => (text === '' ? undefined : resolve(text)) };

export function oneOf(choices: readonly string[]): Reader {
  return {
    choices,
    expected: `one of ${choices.join(', ')}`,
    convert: (text) => (choices.includes(text) ? text : undefined),
  };
}

export function unsupported(names: string, key: string, value?: string): Flag {
  return { names, key, value, help: '', unsupported: true };
}

/** The flags that every command has. */
export const COMMON_FLAGS: readonly Flag[] = [
  { names: '-h --help', key: 'help', help: 'Show this help.' },
  { names: '--version', key: 'version', help: 'Show the version.' },
  { names: '-V --versions-report', key: 'versions_report', help: 'Show the versions of Brine, Node and the system.' },
  { names: '-c --config-dir', key: 'config_dir', value: 'DIR', help: 'Default: $SALT_CONFIG_DIR, or /etc/salt.' },
  { names: '--saltfile', key: 'saltfile', value: 'FILE', help: 'Read default options from this file.' },
  {
    names: '--shell-completion',
    key: 'shell_completion',
    value: 'SHELL',
    read: oneOf(['bash', 'zsh']),
    help: 'Print the completion script for bash or zsh.',
  },
  { names: '--hard-crash', key: 'hard_crash', help: 'Show the stack trace of any error.' },
];

/** `salt-key` has other uses for `-l`, and its own log file. */
export function logFlags(levelNames = '-l --log-level', fileKey = 'log_file'): Flag[] {
  const read = oneOf(Object.keys(LOG_LEVELS));
  const logFile: Reader = { ...PATH, convert: (text) => (dirname(text).includes(':') ? text : PATH.convert(text)) };
  return [
    { names: levelNames, key: 'log_level', value: 'LEVEL', read, help: `Console log level: ${read.expected}.` },
    { names: '--log-file', key: fileKey, value: 'FILE', read: logFile, help: 'Log to this file.' },
    { names: '--log-file-level', key: 'log_level_logfile', value: 'LEVEL', read, help: 'Log level of the file.' },
  ];
}

export const OUTPUT_FLAGS: readonly Flag[] = [
  {
    names: '--out --output',
    key: 'output',
    value: 'NAME',
    help: 'nested, highstate, json, yaml, txt, raw, pprint, table, key, newline_values_only, no_return or quiet.',
  },
  {
    names: '--out-indent --output-indent',
    key: 'output_indent',
    value: 'SPACES',
    read: INTEGER,
    help: 'Indentation of json, yaml and pprint. A negative number gives one line.',
  },
  { names: '--out-file --output-file', key: 'output_file', value: 'FILE', help: 'Write the output to this file.' },
  { names: '--out-file-append --output-file-append', key: 'output_file_append', help: 'Add to that file.' },
  { names: '--no-color --no-colour', key: 'no_color', help: 'Never use colour.' },
  { names: '--force-color --force-colour', key: 'force_color', help: 'Use colour even without a terminal.' },
  {
    names: '--state-output --state_output',
    key: 'state_output',
    value: 'MODE',
    help: 'full, terse, mixed, changes or filter; add _id to name states by their ID.',
  },
  {
    names: '--state-verbose --state_verbose',
    key: 'state_verbose',
    value: 'BOOL',
    read: BOOLEAN,
    help: 'Whether to show states that succeeded without changes.',
  },
];

export const STRICT_FLAG: Flag = {
  names: '--strict',
  key: 'strict_exit',
  help: 'Exit non-zero on every failure, including those for which Salt exits 0.',
};

/** For commands that take a function's arguments. */
export const ARGUMENT_FLAGS: readonly Flag[] = [
  { names: '--args-stdin', key: 'args_stdin', help: 'Read more options and arguments from stdin, one a line.' },
  { names: '--no-parse', key: 'no_parse', value: 'NAMES', help: 'Keep these keyword arguments as text: a,b,c.' },
];

/** `salt-key` has another use for `-a`. */
export const eauthFlags = (short = '-a'): Flag[] => [
  {
    names: `${short} --auth --eauth --external-auth`.trim(),
    key: 'eauth',
    value: 'METHOD',
    help: 'Log in with pam, file or sharedsecret.',
  },
  { names: '-T --make-token', key: 'mktoken', help: 'Keep a token, so that later commands ask for no password.' },
  { names: '--username', key: 'username', value: 'NAME', help: 'Log in as this user. Default: ask.' },
  { names: '--password', key: 'password', value: 'PASSWORD', help: 'Default: ask. Other users can see this in ps.' },
];

export const RETURN_FLAGS: readonly Flag[] = [
  { names: '--return', key: 'return', value: 'NAMES', help: 'Also give the result to these returners.' },
  { names: '--return_config', key: 'return_config', value: 'NAME', help: "Use the returners' settings of this name." },
  { names: '--return_kwargs', key: 'return_kwargs', value: 'YAML', help: "Override some of the returners' settings." },
];
