import { readFileSync } from 'node:fs';
import { errorMessage } from '@brine/host';
import { Dialect, Environment } from '@brine/jinja';
import { type Dict, numberAt, str, textAt, textsAt, truthy, type Value } from '@brine/values';
import { createTransport } from 'nodemailer';
import { type Item, type Origin, Rejection, type Sink, textOf, toJson } from './sink.ts';

const RETURN_TEMPLATE =
  'id: {{id}}\nfunction: {{fun}}\nfunction args: {{fun_args}}\njid: {{jid}}\nreturn: {{return}}\n';

export function openSmtp(settings: Dict, { network }: Origin): Sink {
  const [isSecure, caBundle] = [truthy(settings.get('tls')), textAt(network, 'ca_bundle')];
  const transport = createTransport({
    host: textOf(settings, 'host'),
    port: numberAt(settings, 'port') ?? 0,
    requireTLS: isSecure,
    ignoreTLS: !isSecure,
    tls: caBundle ? { ca: readFileSync(caBundle) } : {},
    ...(settings.has('username') && {
      auth: { user: textOf(settings, 'username'), pass: textOf(settings, 'password') },
    }),
    connectionTimeout: 20_000,
    socketTimeout: 60_000,
  });
  const compose = composer(settings);
  return {
    takesBatches: false,
    async write(items) {
      for (const item of items) {
        const message = { from: textOf(settings, 'from'), to: commaList(settings, 'to'), ...compose(item) };
        await transport.sendMail(message).catch((error) => {
          // A refused sender, recipient or login is the same for every message, and is for the operator to mend.
          throw error.command === 'DATA' && error.responseCode >= 500 ? new Rejection(errorMessage(error)) : error;
        });
      }
    },
    close: () => transport.close(),
  };
}

/** Only the operator's own text is a template. What a minion sent is never rendered. */
function composer(settings: Dict): (item: Item) => { subject: string; text: string } {
  const [dialect, path] = [new Dialect(), textAt(settings, 'template')];
  const body = { file: path ?? 'smtp', source: path ? readFileSync(path, 'utf8') : RETURN_TEMPLATE };
  const subject = { file: 'smtp.subject', source: textOf(settings, 'subject') };
  return ({ kind, tag, data }) => {
    const environment = new Environment(dialect, { strict: false, globals: data });
    const fields = commaList(settings, 'fields').filter((field) => data.has(field));
    const isPlainEvent = kind === 'event' && !path && !data.has('return');
    try {
      return {
        subject: [environment.render(subject).text, ...fields.map((field) => str(data.get(field) as Value))].join(' '),
        text: isPlainEvent ? `tag: ${tag}\ndata: ${toJson(data)}\n` : environment.render(body).text,
      };
    } catch (error) {
      throw new Rejection(errorMessage(error));
    }
  };
}

function commaList(settings: Dict, option: string): string[] {
  return textsAt(settings, option).flatMap((text) => text.split(',').map((part) => part.trim()));
}
