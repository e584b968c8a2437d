import { defineFunction, param } from '@brine/plugin';
import { str } from '@brine/values';

export const logFunctions = (['debug', 'info', 'warning', 'error', 'critical', 'exception'] as const).map((name) => {
  const level = name === 'exception' ? 'error' : name;
  return defineFunction({
    name: `log.${name}`,
    doc: `Logs a message at the level \`${level}\`.`,
    params: { message: param.value() },
    run(context, { message }) {
      context.log.log(level, str(message));
      return true;
    },
  });
});
