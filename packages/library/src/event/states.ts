import { type Args, defineState, failed, type Plan, param, type StateContext, succeeded } from '@brine/plugin';
import { dict } from '@brine/values';
import { EXTRAS, send } from './send.ts';

const settings = {
  data: param.value(null),
  ...EXTRAS,
  show_changed: param.flag(true),
  kwargs: param.keywords(),
};
const params = { name: param.text(), ...settings };

function planEvent(context: StateContext, { name, show_changed, kwargs, ...rest }: Args<typeof params>): Plan {
  const changes = show_changed ? { tag: name, data: rest.data } : {};
  return {
    comment: 'Event would have been fired',
    changes,
    apply: () =>
      send.invoke(context, [name], dict(rest).update(kwargs))
        ? succeeded('Event fired', changes)
        : failed('The event could not be sent. See the log.'),
  };
}

const sendState = defineState({
  name: 'event.send',
  aliases: ['event.fire_master'],
  doc: 'Sends the event `name` to the master, as the function `event.send` does.',
  params,
  plan: planEvent,
  onWatch: planEvent,
});

const waitState = defineState({
  name: 'event.wait',
  doc: 'Sends the event `name` to the master, but only when a watched state has changed.',
  params: { name: params.name, sfun: param.text('wait'), ...settings },
  plan: () => succeeded(''),
  // Salt's event says which function it came from.
  onWatch: (context, { sfun, ...args }) =>
    planEvent(context, { ...args, kwargs: args.kwargs.copy().set('sfun', sfun) }),
});

export const eventStates = [sendState, waitState];
