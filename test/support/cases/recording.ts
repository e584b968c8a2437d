import { join } from 'node:path';
import { readTextIfExists, writeFileAtomic } from '@brine/host';
import { ROOT } from '../paths.ts';
import type { EncodedFields } from './encoding.ts';
import type { Group } from './group.ts';

const FORMAT = 1;

export interface RecordedCase {
  name: string;
  /** The version that gave these results. */
  salt: string;
  /** A digest of the case as it was then. */
  inputs: string;
  steps: EncodedFields[];
}

const pathOf = (group: Group): string => join(ROOT, group.path.replace(/\.yaml$/, '.recorded.json'));

export function readRecording(group: Group): Map<string, RecordedCase> {
  const text = readTextIfExists(pathOf(group));
  const { format, cases } = text ? JSON.parse(text) : { format: FORMAT, cases: [] };
  if (format !== FORMAT) throw new Error(`${pathOf(group)} has format ${format}, not ${FORMAT}`);
  for (const { steps } of cases) {
    let last: unknown;
    for (const step of steps) if (step.disk) last = step.disk = step.disk === 'unchanged' ? last : step.disk;
  }
  return new Map(cases.map((recorded: RecordedCase) => [recorded.name, recorded]));
}

/** One line for each step, so that a change shows as a small diff. */
export function writeRecording(group: Group, cases: RecordedCase[]): void {
  const blocks = cases.map(({ steps, ...head }) => {
    let last: string | undefined;
    const lines = steps.map((step) => {
      const disk = JSON.stringify(step.disk);
      const same = disk !== undefined && disk === last;
      last = disk ?? last;
      return `  ${JSON.stringify(same ? { ...step, disk: 'unchanged' } : step)}`;
    });
    return ` ${JSON.stringify(head).slice(0, -1)},"steps":[\n${lines.join(',\n')}\n ]}`;
  });
  writeFileAtomic(pathOf(group), `{"format":${FORMAT},"cases":[\n${blocks.join(',\n')}\n]}\n`, { durable: false });
}
