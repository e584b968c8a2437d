import {
  Dict,
  didYouMean,
  MatchTimeout,
  numeric,
  repr,
  sequenceItems,
  str,
  typeName,
  type Value,
  withinTimeLimit,
} from '@brine/values';
import { MalformedTarget, type MinionFacts, type MinionTest, TargetError } from './base.ts';
import { compileCompound } from './compound.ts';
import { expandCompound, expandNodegroup } from './nodegroups.ts';
import { listTest, TERM_KINDS } from './terms.ts';

export interface Target {
  matches(minion: MinionFacts): boolean;
  /** False when the id alone decides, so that grains and pillar need not be loaded. */
  readonly needsData: boolean;
}

export interface TargetOptions {
  /** Between the keys of a grain or pillar target. Default: `:`. */
  readonly delimiter?: string;
  readonly nodegroups?: Dict;
  /** When given, a fault that Salt only logs is reported here, not thrown, and that part matches nothing. */
  readonly tolerate?: (problem: string) => void;
}

export const TARGET_TYPES: readonly string[] = [...TERM_KINDS.keys(), 'nodegroup', 'compound', 'compound_pillar_exact'];

/** Salt's other target types, which rest on services or stores that Brine does not have. */
const UNSUPPORTED_TYPES = new Set(['range', 'resource', 'data', 'cache']);

/** Compiles a target once for many minions. Throws `TargetError` for a bad expression. */
export function compileTarget(target: Value, type: string, options: TargetOptions = {}): Target {
  try {
    const compiler = new TargetCompiler(options);
    const matches = compiler.compile(target, type);
    return { matches, needsData: compiler.needsData };
  } catch (error) {
    if (error instanceof TargetError) error.target = target;
    throw error;
  }
}

/** How a daemon compiles and matches a target. One that takes too long is a `TargetError`, like any bad target. */
export function matchWithinLimit<T>(work: () => T, subject = (): string => 'the target'): T {
  try {
    return withinTimeLimit(subject, work);
  } catch (error) {
    throw error instanceof MatchTimeout ? new TargetError(error.message) : error;
  }
}

/** Whether a target is plainly too simple to need `matchWithinLimit`, which costs more than most matching does. */
export function isQuickTarget(target: Value, type: string): boolean {
  return type === 'list' || (type === 'glob' && typeof target === 'string' && target.length <= 64);
}

class TargetCompiler {
  needsData = false;
  private readonly options: TargetOptions;

  constructor(options: TargetOptions) {
    this.options = options;
  }

  compile(target: Value, type: string): MinionTest {
    const { nodegroups = new Dict(), delimiter } = this.options;
    return this.tolerantly(() => {
      if (type === 'nodegroup') return this.compound(expandNodegroup(textOf(target, type), nodegroups), false);
      if (type === 'compound') return this.compound(expandCompound(target, nodegroups), false);
      if (type === 'compound_pillar_exact') return this.compound(expandCompound(target, nodegroups), true);
      if (type === 'list' && sequenceItems(target)) return listTest(target);
      return this.term(type, textOf(target, type), delimiter || ':');
    });
  }

  private compound(words: string[], exactPillar: boolean): MinionTest {
    return compileCompound(words, (type, pattern, delimiter) => {
      const kind = exactPillar && type.startsWith('pillar') ? 'pillar_exact' : type;
      return this.tolerantly(() => {
        if (kind === 'glob' && /^\(|^[^(]*\)$/.test(pattern)) {
          throw new MalformedTarget(`Parentheses need a space on each side, or ${repr(pattern)} is a minion's id`);
        }
        return this.term(kind, pattern, delimiter);
      });
    });
  }

  private term(type: string, pattern: string, delimiter: string): MinionTest {
    const kind = TERM_KINDS.get(type);
    if (UNSUPPORTED_TYPES.has(type)) throw new TargetError(`Targeting by ${type} is not supported`);
    if (!kind) throw new TargetError(`Unknown target type ${repr(type)}.${didYouMean(type, TARGET_TYPES)}`);
    this.needsData ||= kind.needsData;
    return kind.compile(pattern, delimiter);
  }

  private tolerantly(compile: () => MinionTest): MinionTest {
    try {
      return compile();
    } catch (error) {
      if (!(error instanceof MalformedTarget) || !this.options.tolerate) throw error;
      this.options.tolerate(error.message);
      return () => false;
    }
  }
}

/** YAML turns an unquoted id such as 1001 into a number. */
function textOf(target: Value, type: string): string {
  if (typeof target === 'string' || numeric(target) !== undefined) return str(target);
  throw new MalformedTarget(`A ${type} target must be text, not ${typeName(target)}`);
}
