import type { StateContext } from '@brine/plugin';
import {
  type AnyState,
  defineState,
  failed,
  InvocationError,
  type Outcome,
  type Plan,
  param,
  succeeded,
  type Trigger,
} from '@brine/plugin';
import { Dict, dict, sequenceItems, str, truthy, type Value } from '@brine/values';

const pretendChanges = (): Dict => dict({ testing: { old: 'Unchanged', new: 'Something pretended to change' } });

function commentOr(comment: Value, fallback: string): string {
  return (sequenceItems(comment) ?? [comment ?? fallback]).map(str).join('\n');
}

/** Every `test` state reacts in the same way, with the `result`, `comment` and `changes` that it was given. */
export function reportTrigger({ low }: StateContext, _args: unknown, { changed }: Trigger): Outcome {
  const watched = changed
    .filter(({ requisite }) => requisite === 'watch')
    .map(({ chunk }) => `${str(chunk.get('state') ?? '')}: ${str(chunk.get('__id__') ?? '')}`);
  const changes = low.get('changes');
  return {
    result: truthy(low.get('result') ?? true),
    comment: commentOr(low.get('comment') ?? null, 'Watch statement fired.'),
    changes: changes instanceof Dict ? changes : { 'Requisites with changes': watched },
  };
}

function fixedState(
  name: string,
  doc: string,
  plan: (comment: (fallback: string) => string, context: StateContext) => Outcome | Plan,
): AnyState {
  return defineState({
    name,
    doc: `${doc} When a watched state changes, it reports \`result\`, \`comment\` and \`changes\`.`,
    params: {
      name: param.value(),
      kwargs: param.ignoredKeywords(),
      comment: param.value(null),
      result: param.value(true),
      changes: param.value(null),
    },
    plan: (context, { comment }) => plan((fallback) => commentOr(comment, fallback), context),
    onWatch: reportTrigger,
  });
}

function chooseFlag(option: string, value: Value): boolean {
  if (typeof value === 'boolean') return value;
  if (str(value).toLowerCase() === 'random') return Math.random() < 0.5;
  throw new InvocationError(
    `You have specified the state option '${option}' with invalid arguments. It must be either True, False, or 'Random'`,
  );
}

const configurable = defineState({
  name: 'test.configurable_test_state',
  doc: 'Reports the given result, comment and warnings, with or without changes. `changes` and `result` may be `Random`.',
  params: {
    name: param.value(),
    changes: param.value(true),
    result: param.value(true),
    comment: param.value(''),
    warnings: param.texts(null),
    allow_test_mode_failure: param.flag(false),
  },
  plan(context, args): Outcome {
    const changes = chooseFlag('changes', args.changes) ? pretendChanges() : undefined;
    const result = chooseFlag('result', args.result);
    const comment = commentOr(args.comment, '');
    const extra = { warnings: args.warnings ?? undefined };
    if (!context.test) return { result, comment, changes, extra };
    const expected = args.changes === false ? true : null;
    const fails = args.allow_test_mode_failure && args.result === false;
    const isFixed = typeof args.changes === 'boolean' && typeof args.result === 'boolean';
    const foresee = () =>
      isFixed ? { changes, isSettled: result && !changes, failure: result ? undefined : comment } : {};
    return { result: fails ? false : expected, comment: comment || 'This is a test', changes, extra, foresee };
  },
  onWatch: reportTrigger,
});

export const testStates: readonly AnyState[] = [
  defineState({
    name: 'test.nop',
    doc: 'Does nothing, whatever its arguments. Useful as a target for requisites, `use` among them.',
    params: { name: param.value(), kwargs: param.keywords() },
    plan: () => succeeded('Success!'),
    onWatch: reportTrigger,
  }),
  fixedState('test.succeed_without_changes', 'Succeeds, with no changes.', (comment) => succeeded(comment('Success!'))),
  fixedState('test.fail_without_changes', 'Fails, with no changes.', (comment, { test }) =>
    failed(test ? "If we weren't testing, this would be a failure!" : comment('Failure!')),
  ),
  fixedState('test.succeed_with_changes', 'Succeeds, and pretends to change something.', (comment) => ({
    comment: "If we weren't testing, this would be successful with changes",
    changes: pretendChanges(),
    apply: () => succeeded(comment('Success!'), pretendChanges()),
  })),
  fixedState('test.fail_with_changes', 'Fails, and pretends to change something.', (comment) => ({
    comment: "If we weren't testing, this would be failed with changes",
    changes: pretendChanges(),
    foresee: () => ({ failure: comment('Failure!') }),
    apply: () => failed(comment('Failure!'), pretendChanges()),
  })),
  configurable,
  defineState({
    name: 'test.show_notification',
    doc: 'Succeeds, with `text` as its comment.',
    params: { name: param.value(), text: param.value(null), kwargs: param.ignoredKeywords() },
    plan(_context, { text }) {
      if (!truthy(text)) throw new InvocationError('Missing required argument text.');
      return succeeded(commentOr(text, ''));
    },
    onWatch: reportTrigger,
  }),
];
