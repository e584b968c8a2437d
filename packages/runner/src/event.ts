import { param } from '@brine/plugin';
import { Dict } from '@brine/values';
import { defineRunner } from './context.ts';

export const sendEvent = defineRunner({
  name: 'event.send',
  doc: "Puts an event on the master's bus.",
  params: { tag: param.text(), data: param.dict(null) },
  instant: true,
  run: ({ fire }, { tag, data }) => fire(tag, data ?? new Dict()),
});
