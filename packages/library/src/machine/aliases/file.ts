import { which } from '@brine/host';
import type { Context } from '@brine/plugin';
import { str } from '@brine/values';
import { complaintOf, runTool } from '../../service/tools.ts';
import { readLines, writeLines } from '../config-files.ts';

/** An alias with the lines that continue it, or a line that is no alias. */
interface Entry {
  readonly alias?: string;
  target: string;
  readonly comment: string;
  readonly lines: string[];
}

function entryFor(alias: string, target: string, comment = ''): Entry {
  return { alias, target, comment, lines: [`${alias}:${target && ` ${target}`}${comment}\n`] };
}

export class AliasesFile {
  private readonly context: Context;
  private readonly path: string;
  private readonly entries: Entry[] = [];

  constructor(context: Context) {
    this.context = context;
    this.path = str(context.call('config.option', ['aliases.file']));
    for (const line of readLines(this.path)) {
      const [, alias, target = '', comment] = /^([^\s:#][^:#]*):\s*(.*?)(\s+#.*)?$/.exec(line.trimEnd()) ?? [];
      const previous = this.entries.at(-1);
      if (alias !== undefined) {
        this.entries.push(entryFor(alias, target, comment));
      } else if (previous?.alias !== undefined && /^[ \t]+[^\s#]/.test(line)) {
        previous.target = `${previous.target} ${line.trim()}`.trim();
        previous.lines.push(line);
      } else {
        this.entries.push({ target: '', comment: '', lines: [`${line.trimEnd()}\n`] });
      }
    }
  }

  targets(): Map<string, string> {
    return new Map(
      this.entries.flatMap(({ alias, target }) => (alias === undefined ? [] : [[alias, target] as const])),
    );
  }

  /** Null removes the alias. */
  set(alias: string, target: string | null): void {
    if ((this.targets().get(alias) ?? null) === target) return;
    const first = this.entries.findIndex((entry) => entry.alias === alias);
    const entries = this.entries.filter((entry) => entry.alias !== alias);
    if (target !== null) {
      entries.splice(first < 0 ? entries.length : first, 0, entryFor(alias, target, this.entries[first]?.comment));
    }
    writeLines(
      this.path,
      entries.flatMap(({ lines }) => lines),
    );
    const rebuilt = which('newaliases') && runTool(this.context, ['newaliases']);
    if (rebuilt && rebuilt.status !== 0) this.context.warn(`newaliases failed: ${complaintOf(rebuilt)}`);
  }
}
