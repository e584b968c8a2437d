import { runProgram } from '@brine/host';
import { type Dict, textsAt } from '@brine/values';
import { Rejection, type Sink, textOf, toJson, wholeOf } from './sink.ts';

/** What Linux lets one datagram on a local socket hold by default, less room for the header. */
const MAX_MESSAGE_BYTES = 200_000;

/** Node cannot write to a datagram socket such as /dev/log, so this goes through `logger`, from util-linux. */
export function openSyslog(settings: Dict): Sink {
  const [facility, level] = ['facility', 'level'].map((key) => textOf(settings, key).slice(4).toLowerCase());
  const args = [
    `--socket=${textOf(settings, 'socket')}`,
    '--socket-errors=on',
    `--size=${MAX_MESSAGE_BYTES}`,
    `--priority=${facility}.${level}`,
    `--tag=${textOf(settings, 'tag')}`,
    ...(textsAt(settings, 'options').includes('LOG_PID') ? [`--id=${process.ppid}`] : []),
  ];
  return {
    takesBatches: true,
    async write(items) {
      const lines = items.map((item) => `${toJson(wholeOf(item))}\n`);
      if (lines.some((line) => Buffer.byteLength(line) > MAX_MESSAGE_BYTES)) {
        throw new Rejection(`it is longer than ${MAX_MESSAGE_BYTES} bytes`);
      }
      const { status, stderr } = runProgram('logger', args, { input: lines.join('') });
      // When a message cannot be sent, logger warns and exits with 0.
      if (status !== 0 || stderr) throw new Error(stderr.trim().split('\n')[0] || `logger exited with ${status}`);
    },
  };
}
