import { decodeBody, eventLine } from '@brine/events';
import { writeAll } from '@brine/host';
import { defineFunction, param } from '@brine/plugin';
import { asBuffer, type Bytes, matchesLoosely } from '@brine/values';

const STDOUT = 1;
const ELSEWHERE = "only this minion's bus can be read; use salt-run state.event for the master's";

export const watchEvents = defineFunction({
  name: 'state.event',
  doc: "Prints events from the running minion's bus as a tag, a tab and JSON, until `count` have matched `tagmatch`.",
  params: {
    tagmatch: param.text('*'),
    count: param.integer(-1),
    quiet: param.flag(false),
    sock_dir: param.unsupported(null, ELSEWHERE),
    pretty: param.flag(false),
    node: param.unsupported('minion', ELSEWHERE),
  },
  run({ minion }, { tagmatch, count, quiet, pretty }) {
    const watcher = minion.ask('event.watch');
    for (let seen = 0; ; ) {
      for (const body of minion.ask('event.collect', watcher) as Bytes[]) {
        const event = decodeBody(asBuffer(body));
        if (!matchesLoosely(event.tag, tagmatch)) continue;
        if (!quiet && !writeAll(STDOUT, `${eventLine(event, pretty)}\n`)) return null;
        if (++seen >= count && count >= 0) return null;
      }
    }
  },
});
