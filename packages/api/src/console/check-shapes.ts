import type { Crowd } from './shapes.ts';

export type Severity = 'errors' | 'warnings' | 'unjudged';

export interface CheckFinding {
  readonly kind: string;
  /** With its line. Empty for a finding of no one file. */
  readonly place: string;
  readonly cause: string;
  readonly minions: Crowd;
}

/** The first of many. */
export interface Some<Item> {
  readonly total: number;
  readonly items: readonly Item[];
}

export interface CheckChange {
  readonly change: 'added' | 'removed' | 'changed' | 'not known';
  readonly subject: string;
  readonly note: string;
  readonly details: readonly { readonly name: string; readonly text: string; readonly isDiff: boolean }[];
}

export interface CheckReport extends Record<Severity, Some<CheckFinding>> {
  readonly minions: number;
  readonly states: number;
  readonly changes: {
    readonly touched: number;
    readonly untouched: number;
    readonly undecided: Crowd;
    readonly groups: Some<{ readonly minions: Crowd; readonly changes: Some<CheckChange> }>;
  } | null;
}
