import { StateFailure, succeeded } from '@brine/plugin';
import { failUnlessAbsolute, type Step } from '../define.ts';
import { exists } from '../paths.ts';
import type { Edit } from './text-file.ts';

export const NO_CHANGES_NEEDED = 'No changes needed to be made';

export function failUnlessPresent(name: string): void {
  failUnlessAbsolute(name);
  if (!exists(name)) throw new StateFailure(`${name}: file not found`);
}

/** The step of a state that makes one edit. A hidden diff is reported as True. */
export function editStep(edit: Edit, showChanges: boolean, comment = 'Changes would be made'): Step {
  if (!edit.diff) return succeeded(NO_CHANGES_NEEDED);
  const changes = { diff: showChanges ? edit.diff : true };
  return {
    comment,
    changes,
    foresee: () => ({ inputs: edit.diff }),
    apply() {
      edit.write();
      return succeeded('Changes were made', changes);
    },
  };
}
