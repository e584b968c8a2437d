import { which } from '@brine/host';
import type { Context } from '@brine/plugin';
import { operand, runTool } from '../../service/tools.ts';

/** The tags, such as UUID and LABEL, of one device, of those that have a `NAME=value` token, or of all. */
export function blockDevices(
  context: Context,
  { device, token }: { device?: string | null; token?: string | null } = {},
): Map<string, Map<string, string>> {
  if (!which('blkid')) return new Map();
  const { stdout } = runTool(context, ['blkid', ...(device ? [operand(device)] : token ? ['-t', token] : [])]);
  const tagsOf = (text: string): Map<string, string> =>
    new Map([...text.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, tag = '', value = '']) => [tag, value]));
  return new Map([...stdout.matchAll(/^(.+?): (.*)$/gm)].map(([, path = '', tags = '']) => [path, tagsOf(tags)]));
}
