import { param, paramKind } from '@brine/plugin';
import { sequenceItems, str } from '@brine/values';

export const ssh = param.unsupported(false, 'there is no salt-ssh');

export const RETURNER_PARAMS = { ret: param.text(''), ret_config: param.text(null), ret_kwargs: param.dict(null) };

/** The leading parameters of the states that run a job. */
export const TARGET_PARAMS = {
  name: param.text(),
  tgt: param.value(),
  ssh,
  tgt_type: param.text('glob'),
  ...RETURNER_PARAMS,
};

/** What Salt's states pass on to the job, or take through `**kwargs`. */
export const OTHER_KEYWORDS = {
  kwargs: param.ignoredKeywords(),
  roster: param.unsupported(null, 'there is no salt-ssh'),
};

export const minionList = paramKind<string[], string[]>('a list, or text with commas', (value) =>
  typeof value === 'string' ? value.split(',').map((id) => id.trim()) : sequenceItems(value)?.map(str),
);
