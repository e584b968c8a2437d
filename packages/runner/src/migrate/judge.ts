import { PILLAR_SOURCES } from '@brine/pillar';
import { LOADED_KINDS, longTailAdvice, SUPPLIED_IMPORTS } from '@brine/python';
import { RENDERERS } from '@brine/render';
import { Dict, didYouMean } from '@brine/values';
import type { Judgement, Kind } from './findings.ts';

/** The names that Brine has built in. */
export type BuiltIn = Readonly<Record<'function' | 'state' | 'runner' | 'wheel', readonly string[]>>;

export const NATIVE: Judgement = { verdict: 'native' };
const LONG_TAIL = 'It needs python_long_tail, and Salt or its saltext package in python_interpreter.';

const FOLDERS: Partial<Record<Kind, string>> = { function: 'modules', state: 'states', runner: 'runners' };

/** Says of each name where it would come from. */
export class Judge {
  private readonly builtIn: BuiltIn;
  /** The file that defines each `FOLDER NAME`, where NAME is a function, or a module for a file that is not Python. */
  private readonly custom = new Map<string, string>();

  constructor(builtIn: BuiltIn) {
    this.builtIn = builtIn;
  }

  learn(folder: string, names: readonly string[], file: string): void {
    for (const name of names) this.custom.set(`${folder} ${name}`, file);
  }

  of(kind: Kind, name: string): Judgement {
    switch (kind) {
      case 'renderer':
        if (name === 'py') return { verdict: 'python' };
        return RENDERERS.includes(name) ? NATIVE : { verdict: 'unsupported' };
      case 'import':
        return { verdict: 'python', note: SUPPLIED_IMPORTS.has(name) ? undefined : LONG_TAIL };
      case 'extension': {
        const [, folder = ''] = /^_(\w+)\//.exec(name) ?? [];
        if (!LOADED_KINDS.includes(folder)) return { verdict: 'unsupported', note: `Brine does not load _${folder}.` };
        return name.endsWith('.py') ? { verdict: 'python' } : NATIVE;
      }
      default:
        return this.ofCallable(kind as keyof BuiltIn, name);
    }
  }

  ofPillarSource(name: string): Judgement {
    return (
      this.ofCustom('pillar', `${name}.ext_pillar`) ??
      (PILLAR_SOURCES.includes(name) ? NATIVE : { verdict: 'unsupported' })
    );
  }

  private ofCallable(kind: keyof BuiltIn, name: string): Judgement {
    const folder = FOLDERS[kind] ?? '';
    const custom = this.ofCustom(folder, name);
    if (custom) return custom;
    if (this.builtIn[kind].includes(name)) return NATIVE;
    if ((folder === 'modules' || folder === 'states') && longTailAdvice(new Dict(), folder, name)) {
      return { verdict: 'python', note: LONG_TAIL };
    }
    return { verdict: 'unsupported', note: didYouMean(name, this.builtIn[kind]).trim() || undefined };
  }

  private ofCustom(folder: string, name: string): Judgement | undefined {
    const file = this.custom.get(`${folder} ${name}`) ?? this.custom.get(`${folder} ${name.split('.')[0]}`);
    return file === undefined
      ? undefined
      : { verdict: file.endsWith('.py') ? 'python' : 'native', note: `From ${file}` };
  }
}
