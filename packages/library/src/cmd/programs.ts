import { closeSync, constants, openSync, writeFileSync } from 'node:fs';
import { which as findProgram, readTextIfExists, runProgram } from '@brine/host';
import { defineFunction, param } from '@brine/plugin';
import type { Fields } from '@brine/values';

export const which = defineFunction({
  name: 'cmd.which',
  doc: 'Returns the path of a program, or None if it is not installed.',
  params: { cmd: param.text() },
  run: (_context, { cmd }) => findProgram(cmd) ?? null,
});

export const whichBin = defineFunction({
  name: 'cmd.which_bin',
  doc: 'Returns the path of the first of these programs that is installed, or None.',
  params: { cmds: param.texts() },
  run: (_context, { cmds }) => cmds.map((name) => findProgram(name)).find(Boolean) ?? null,
});

export const hasExec = defineFunction({
  name: 'cmd.has_exec',
  doc: 'Tells whether a program is installed.',
  params: { cmd: param.text() },
  run: (_context, { cmd }) => findProgram(cmd) !== undefined,
});

export const shells = defineFunction({
  name: 'cmd.shells',
  doc: 'Lists the login shells in /etc/shells.',
  params: {},
  run: () =>
    (readTextIfExists('/etc/shells') ?? '')
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => line !== '' && !line.startsWith('#')),
});

const VERSION_QUERIES = new Map<string, [args: string[], version: RegExp]>([
  ['bash', [['--version'], /version (\d\S*)/]],
  ['zsh', [['--version'], /^zsh (\d\S*)/]],
  ['tcsh', [['--version'], /^tcsh (\d\S*)/]],
  ['perl', [['-e', 'printf "%vd", $^V'], /^(\d\S*)/]],
  ['python', [['-V'], /^Python (\d\S*)/]],
  ['ruby', [['-v'], /^ruby (\d\S*)/]],
  ['php', [['-v'], /^PHP (\d\S*)/]],
]);

export const shellInfo = defineFunction({
  name: 'cmd.shell_info',
  doc: 'Tells whether bash, zsh, tcsh, perl, python, ruby or php is installed, with its path and version.',
  params: { shell: param.text(), list_modules: param.flag(false) },
  run(_context, { shell }): Fields {
    const [args, pattern] = VERSION_QUERIES.get(shell) ?? [];
    if (!args || !pattern) {
      return { error: `Salt does not know how to get the version number for ${shell}`, installed: null };
    }
    const path = findProgram(shell);
    if (!path) {
      const reason = `[Errno 2] No such file or directory: '${shell}'`;
      return { error: `Unable to run command '${[shell, ...args].join(' ')}' Reason: ${reason}`, installed: false };
    }
    const { stdout, stderr } = runProgram(path, args, { timeoutSeconds: 10 });
    const raw = pattern.exec(stdout + stderr)?.[1];
    if (raw === undefined) {
      const error = `The version regex pattern for shell ${shell}, could not find the version string`;
      return { installed: null, path, error, stdout: stdout + stderr };
    }
    const version = /^\d+(?:\.\d+){1,2}/.exec(raw)?.[0] ?? `${Number.parseInt(raw, 10)}.0`;
    return { installed: true, path, version_raw: raw, version };
  },
});

export const tty = defineFunction({
  name: 'cmd.tty',
  doc: 'Writes text to a terminal, such as tty1 or pts3.',
  params: { device: param.text(), echo: param.text('') },
  run(_context, { device, echo }): Fields {
    if (!/^(?:tty\w*|pts\d+)$/.test(device)) return { Error: 'The specified device is not a valid TTY' };
    const path = `/dev/${device.replace(/^pts/, 'pts/')}`;
    try {
      const fd = openSync(path, constants.O_WRONLY | constants.O_NOCTTY);
      try {
        writeFileSync(fd, echo);
      } finally {
        closeSync(fd);
      }
      return { Success: `Message was successfully echoed to ${path}` };
    } catch {
      return { Error: `Echoing to ${path} returned error` };
    }
  },
});
