import type { Context } from '@brine/plugin';

const activity = (): { depth: number } => ({ depth: 0 });

/** Whether a template of this job is running. Salt shows templates the pillar values that it otherwise masks. */
export function isRendering(context: Context): boolean {
  return context.scratch(activity).depth > 0;
}

export function whileRendering<T>(context: Context, render: () => T): T {
  const state = context.scratch(activity);
  state.depth++;
  try {
    return render();
  } finally {
    state.depth--;
  }
}
