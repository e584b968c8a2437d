import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { fieldsOf } from '@brine/grains';
import { CommandError, type Context } from '@brine/plugin';
import { exists } from '../../file/paths.ts';
import { complaintOf, isSystemdRunning, operand, runTool } from '../../service/tools.ts';
import { readLines, writeLines } from '../config-files.ts';

export function defaultConfig(): string {
  return isSystemdRunning() ? '/etc/sysctl.d/99-salt.conf' : '/etc/sysctl.conf';
}

function settingOf(line: string): [name: string, value: string] | undefined {
  const [, name, value = ''] = /^\s*([^#;=\s][^=]*)=(.*)/.exec(line) ?? [];
  return name === undefined ? undefined : [name.trim(), value.trim()];
}

export function settingsIn(lines: readonly string[]): Map<string, string> {
  return new Map(lines.map(settingOf).filter((setting) => setting !== undefined));
}

/** The kernel separates the parts of a value by tabs. */
export function isSameValue(a: string | undefined, b: string): boolean {
  return a !== undefined && fieldsOf(a).join(' ') === fieldsOf(b).join(' ');
}

/** Undefined if the kernel has no such parameter. */
export function runningValue(context: Context, name: string): string | undefined {
  const { status, stdout } = runTool(context, ['sysctl', '-n', operand(name)]);
  return status === 0 ? stdout : undefined;
}

export function assign(context: Context, name: string, value: string): void {
  // In the dotted form, a slash stands for a dot within one part, as in a VLAN's name.
  const path = /^[^.]*\//.test(name) ? name : name.replace(/[./]/g, (mark) => (mark === '.' ? '/' : '.'));
  if (!exists(`/proc/sys/${path}`)) throw new CommandError(`sysctl ${name} does not exist`);
  const result = runTool(context, ['sysctl', '-w', `${operand(name)}=${value}`]);
  // Some versions end with status 0 when the kernel refuses a value.
  if (result.status !== 0 || result.stderr) throw new CommandError(`sysctl -w failed: ${complaintOf(result)}`);
}

/** Whether anything had to change. The kernel goes first, so that a value which it refuses never reaches the file. */
export function persist(context: Context, name: string, value: string, config: string): boolean {
  const lines = exists(config) ? readLines(config) : ['#\n# Kernel sysctl configuration\n#\n'];
  const saved = settingsIn(lines).get(name);
  if (isSameValue(saved, value) && isSameValue(runningValue(context, name), value)) return false;
  assign(context, name, value);
  if (isSameValue(saved, value)) return true;
  const wanted = `${name} = ${value}\n`;
  mkdirSync(dirname(config), { recursive: true });
  writeLines(
    config,
    saved === undefined ? [...lines, wanted] : lines.map((line) => (settingOf(line)?.[0] === name ? wanted : line)),
  );
  return true;
}
