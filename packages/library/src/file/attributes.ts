import { runProgram, which } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { Dict, dict } from '@brine/values';

/** The flags of `lsattr`, by path: of the file, or of each entry of a folder. Undefined without that program. */
export function listAttributes(path: string): Map<string, string[]> | undefined {
  const lsattr = which('lsattr');
  if (!lsattr) return undefined;
  const rows = runProgram(lsattr, ['--', path]).stdout.matchAll(/^(\S+) (.*)$/gm);
  return new Map(Array.from(rows, ([, flags = '', name = '']) => [name, flags.match(/[aAcCdDeijPsStTu]/g) ?? []]));
}

/** Gives what `chattr` complained of; nothing if it succeeded. */
export function runChattr(args: readonly string[]): string {
  const { status, stderr } = runProgram(which('chattr') ?? 'chattr', args);
  return status === 0 ? '' : stderr.trim() || `chattr exited with status ${status}`;
}

function currentAttributes(path: string): string[] {
  const all = listAttributes(path);
  if (!all) throw new CommandError("The 'attrs' argument needs lsattr, which is not installed");
  return all.get(path) ?? [];
}

/** Arguments for `chattr`. The filesystem alone controls `e`. */
function differences(current: readonly string[], wanted: string): string[] {
  const added = [...wanted].filter((flag) => !current.includes(flag)).map((flag) => `+${flag}`);
  return [...added, ...current.filter((flag) => flag !== 'e' && !wanted.includes(flag)).map((flag) => `-${flag}`)];
}

/** `{attrs: {old, new}}` if the file's flags are not exactly these. */
export function attributeChanges(path: string, wanted: string | null | undefined): Dict {
  if (typeof wanted !== 'string') return new Dict();
  const current = currentAttributes(path);
  return differences(current, wanted).length > 0 ? dict({ attrs: { old: current.join(''), new: wanted } }) : new Dict();
}

export function applyAttributes(path: string, wanted: string | null | undefined): Dict {
  const changes = attributeChanges(path, wanted);
  if (typeof wanted !== 'string' || changes.size === 0) return changes;
  const complaint = runChattr([...differences(currentAttributes(path), wanted), '--', path]);
  if (complaint) throw new CommandError(`Failed to change attributes to ${wanted}: ${complaint}`);
  return changes;
}
