// What is fuzzed. Everything runs in this process, on no socket or file.
import { EventEmitter } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Cipher } from '@brine/crypto';
import { Counters, Logger } from '@brine/host';
import { compileTarget, TARGET_TYPES, TargetError } from '@brine/match';
import { seal, unseal } from '@brine/transport';
import { Dict, dict, MsgpackError, PySet, pack, parseJson, SourceError, Tuple, unpack } from '@brine/values';
import { loadYaml, loadYamlForSerializer, parseArguments } from '@brine/yaml';
import fc from 'fast-check';
import { render } from '../../packages/jinja/test/harness.ts';
import { nonceOf } from '../../packages/master/src/requests/refusal.ts';
import { createRouter } from '../../packages/master/src/requests/router.ts';
import { ProtocolError } from '../../packages/transport/src/connection.ts';
import { TcpConnection } from '../../packages/transport/src/tcp/connection.ts';
import * as tcpFrames from '../../packages/transport/src/tcp/frames.ts';
import { ZmtpConnection } from '../../packages/transport/src/zmtp/connection.ts';
import * as frames from '../../packages/transport/src/zmtp/frames.ts';
import { ROOT } from '../support/paths.ts';
import { recordedCases } from '../support/yaml/cases.ts';
import { bytes, texts } from './mutate.ts';

export interface Subject {
  readonly inputs: fc.Arbitrary<string>;
  /** Throws for input that it does not take. */
  parse(input: string): unknown;
  /** Whether this is the parser's own way of saying so. */
  isRefusal(error: unknown): boolean;
}

const fixture = (path: string) => JSON.parse(readFileSync(join(ROOT, 'fixtures', path), 'utf8'));
const raw = (input: string) => Buffer.from(input, 'latin1');
const words = (list: string) => list.split(/\s+/);
const inputsOf = (file: string) => recordedCases(file).map(({ input }) => input);
const kind = (type) => (error: unknown) => error instanceof type;

const msgpack: Subject = {
  inputs: bytes([
    ...fixture('wire/recorded.json').values.map(({ event }) => Buffer.from(event, 'hex')),
    pack([new Tuple([1, [2]]), new PySet([1, 'a']), 10n ** 30n, new Dict([[new Tuple([1]), 2]])], 'exact'),
  ]),
  // Whatever is read must also be fit to pass on.
  parse(input) {
    const dialect = (['exact', 'event', 'wire'] as const)[input.length % 3];
    pack(unpack(raw(input), { dialect }), dialect);
  },
  isRefusal: kind(MsgpackError),
};

const conversation = (...rest: Buffer[]) => Buffer.concat([frames.greeting(), frames.encodeReady('REQ'), ...rest]);

const zmtp: Subject = {
  inputs: bytes([
    conversation(frames.encodeMessage([Buffer.alloc(0), Buffer.from('request')])),
    conversation(frames.encodeCommand('PING', Buffer.alloc(6)), frames.encodeMessage([Buffer.alloc(300, 1)])),
    conversation(frames.encodeCommand('SUBSCRIBE', Buffer.from('topic')), frames.encodeMessage([Buffer.of(1)])),
  ]),
  parse: (input) =>
    feed(input, (socket) => new ZmtpConnection(socket, 'ROUTER', 4096, { onMessage() {}, onClose() {} })),
  isRefusal: kind(ProtocolError),
};

const tcp: Subject = {
  inputs: bytes([
    ...fixture('wire/recorded.json').values.map(({ event }) =>
      tcpFrames.encodeFrame(pack(dict({ mid: 'a' })), Buffer.from(event, 'hex')),
    ),
    Buffer.concat([
      tcpFrames.encodeFrame(pack(dict({ brine: 'ping' })), pack(null)),
      tcpFrames.encodePublication(pack([1])),
    ]),
  ]),
  parse(input) {
    const onMessage = (parts: Buffer[]) => {
      // The reader must end each value where the decoder does.
      for (const part of parts)
        if (/cut short|extra bytes/.test(faultOf(part))) throw new Error('a frame was cut wrongly');
    };
    const endpoint = { host: '', port: 0 };
    feed(input, (socket) => new TcpConnection(socket, 'ROUTER', endpoint, 4096, { onMessage, onClose() {} }));
    feed(input, (socket) => new TcpConnection(socket, 'SUB', endpoint, 4096, { onMessage() {}, onClose() {} }));
  },
  isRefusal: kind(ProtocolError),
};

/** Why these bytes are not one value. A constant is left out, since the decoder looks inside it. */
function faultOf(value: Buffer): string {
  try {
    if (!value.includes(79)) unpack(value);
    return '';
  } catch (error) {
    return String(error);
  }
}

/** Gives the input in pieces to the connection that `open` puts on a socket, and throws whatever closed it. */
function feed(input: string, open: (socket) => unknown) {
  const socket = Object.assign(new EventEmitter(), { setNoDelay() {}, write() {}, destroyed: false, fault: undefined });
  Object.assign(socket, { destroy: (fault) => Object.assign(socket, { destroyed: true, fault }) });
  open(socket);
  const step = 1 + (input.length % 97);
  for (let at = 0; at < input.length && !socket.destroyed; at += step) socket.emit('data', raw(input.substr(at, step)));
  socket.emit('close');
  if (socket.fault) throw socket.fault;
}

class BadLoad extends Error {}

/** The master's router, in front of desks that open a load and do nothing with it. */
function envelopes(): Subject {
  const cipher = new Cipher(Buffer.alloc(56, 7).toString('base64'));
  const load = dict({ cmd: '_auth', id: 'web', nonce: 'a'.repeat(32), arg: [1, { b: null }] });
  let complaint = '';
  const log = new Logger(({ message }) => (complaint = message));
  const desks = {
    signIn: { answer: () => true },
    acceptedKeys: { has: () => true },
    local: { answer: () => true },
    minions: { answer: () => true, refuseDowngrade() {} },
    catchUpWithKeys() {},
  };
  const sealedDesk = (envelope: Dict) => {
    // The sender's own key seals whatever it likes, so the mutated bytes are also tried as the plain text.
    const given = envelope.get('load') ?? null;
    const opened = unseal(cipher, given) ?? unseal(cipher, seal(cipher, given));
    return nonceOf(opened instanceof Dict ? opened : new Dict());
  };
  return {
    inputs: bytes([2, 3].flatMap((version) => ['clear', 'aes'].map((enc) => pack(dict({ enc, load, version }))))),
    async parse(input) {
      const scope = { opts: dict({ minimum_auth_version: 2 }), log, counters: new Counters() };
      const router = createRouter(scope, { ...desks, minions: { ...desks.minions, answer: sealedDesk } });
      const reply = unpack(await router(raw(input), { address: 'fuzzer', isLocal: false }));
      if (reply === 'bad load') throw new BadLoad();
      if (String(reply).startsWith('Some exception')) throw new Error(complaint);
    },
    isRefusal: kind(BadLoad),
  };
}

const templates = readdirSync(join(ROOT, 'fixtures/jinja/cases')).flatMap((file) =>
  fixture(`jinja/cases/${file}`).cases.map(({ template }) => template),
);

/** The engine passes JavaScript's range errors on as its own. */
const JAVASCRIPT_FAULT = /OverflowError: (?:Invalid|Maximum call stack|The number|Division)/;

const jinja: Subject = {
  inputs: texts(
    templates,
    words(`{{ }} {% %} {# #} - + ( ) [ ] { } , : . | ~ * ** / // % = == < ' " 0 -1 1.5 1e999 none true nums g grains
      if else for in is not and endfor endif set macro call raw endraw block filter with include loop __proto__`),
  ),
  parse: (template) => render({ template }),
  isRefusal: (error) => error instanceof SourceError && !JAVASCRIPT_FAULT.test(error.reason),
};

const YAML_WORDS = [
  ...words(`[ ] { } , : ? - # ' " | > |+ >2 &a *a << --- ... %YAML ! !! !!binary !!set !!omap !!int !!float !!timestamp
    !!python/object ~ 0x 0o 1e9 1:2 _ 2020-13-45 \\x \\U =`),
  ...['- ', ': ', '? ', '\n  ', '<<: '],
];

const yaml: Subject = {
  inputs: texts(inputsOf('load'), YAML_WORDS),
  parse: (input) => [loadYaml(input), loadYamlForSerializer(input)],
  isRefusal: kind(SourceError),
};

const commandLine: Subject = {
  inputs: texts([...inputsOf('arguments'), ...inputsOf('load')], YAML_WORDS),
  parse: (input) => parseArguments([input]),
  // What is not YAML is text.
  isRefusal: () => false,
};

const json: Subject = {
  inputs: texts(inputsOf('json'), words('[ ] { } , : " \\u d800 - 0 1e999 . NaN null "a":')),
  parse: (input) => parseJson(input),
  isRefusal: kind(SourceError),
};

const data = dict({ os: 'Debian', ipv4: ['10.0.0.1'], ipv6: ['::1'], a: { b: [{ c: 1 }, 'd:e'], '*': {} } });
const nodegroups = dict({ web: 'web* or N@db', db: ['db1', 'db2'], loop: 'N@loop' });

const targets: Subject = {
  inputs: fc
    .tuple(
      fc.constantFrom(...TARGET_TYPES, 'compound', 'compound', 'pcre'),
      texts(
        [
          'web[0-9]*',
          'a,b',
          'web',
          'a:b:c:1',
          '*:b:*',
          '10.0.0.0/8',
          '::/0',
          '(?i)(?P<n>w|[^a-c\\d]){1,3}(?=e)(?P=n)?',
        ].concat([
          'G@os:Deb* and not ( E@web\\d+ or L@a,b )',
          'N@web or S@10.0.0.0/24 and I|@a|b',
          'P@os:(De|Ub).* not J@a:b:.',
        ]),
        [
          ...words('( ) [ ] [! * ? + {2} | : @ G@ E@ N@ S@ (?: (?<= (?> \\1 \\N \\x / . - ^ $'),
          ' and ',
          ' or ',
          'not ',
          '( ',
        ],
      ),
    )
    .map(([type, target]) => `${type} ${target}`),
  parse(input) {
    const [, type, target] = /^(\S+) (.*)$/s.exec(input);
    compileTarget(target, type, { nodegroups }).matches({ id: 'web1', grains: data, pillar: data });
  },
  isRefusal: kind(TargetError),
};

export const SUBJECTS = {
  msgpack,
  zmtp,
  tcp,
  envelopes: envelopes(),
  jinja,
  yaml,
  arguments: commandLine,
  json,
  targets,
};
