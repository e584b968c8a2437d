// Answers to the questions that Debian's packages ask.
import { readFileSync } from 'node:fs';
import { which } from '@brine/host';
import {
  CommandError,
  type Context,
  defineFunction,
  defineState,
  failed,
  param,
  reporting,
  succeeded,
} from '@brine/plugin';
import { Dict, listAt, splitLines, str, truthy, type Value } from '@brine/values';
import { guarded } from '../file/define.ts';
import { fetchSource } from '../file/source/index.ts';
import { renderSource, templateVariables } from '../file/templates.ts';
import { runTool, toolOutput } from '../service/tools.ts';

type Answer = [owner: string, question: string, type: string, value: string];

function unavailable(): string | undefined {
  return which('debconf-set-selections') ? undefined : 'debconf is not installed';
}

/** Only reading needs debconf-utils, which many hosts lack. */
function cannotRead(): string | undefined {
  return which('debconf-get-selections') ? undefined : 'debconf-utils is not installed';
}

function readAnswers(context: Context): Answer[] {
  return splitLines(toolOutput(context, ['debconf-get-selections'])).flatMap((line): Answer[] => {
    const [, owner, question = '', type = '', value = ''] = /^([^#\s]\S*)\t(\S+)\t(\S+)\t?(.*)$/.exec(line) ?? [];
    return owner ? [[owner, question, type, value]] : [];
  });
}

/** The answers go through a pipe: they may be passwords. */
function load(context: Context, input: string | Uint8Array): void {
  const { status, stderr } = runTool(context, ['debconf-set-selections'], { input });
  // It skips a line that it cannot use, and still ends well.
  const complaints = splitLines(stderr).filter((line) => status !== 0 || /^(error|warning: Unknown type)/.test(line));
  if (status === 0 && complaints.length === 0) return;
  const numbers = complaints.flatMap((line) => /line (\d+)/.exec(line)?.[1] ?? []);
  throw new CommandError(status === 0 ? `debconf could not use line ${numbers.join(', ')} of the answers` : stderr);
}

function lineOf(answer: Answer): string {
  const [owner, question, type, value] = answer;
  if ([owner, question, type].some((word) => !/^\S+$/.test(word)) || /\n|\\$/.test(value)) {
    throw new CommandError(`The answer to '${question}' does not fit on one line of debconf's format`);
  }
  return `${answer.join(' ')}\n`;
}

interface AnswersFile {
  readonly template?: string | null;
  readonly context?: Value;
  readonly defaults?: Value;
  readonly saltenv: string;
}

function loadFile(context: Context, source: string, args: AnswersFile): boolean {
  const { template: engine, saltenv } = args;
  const path = fetchSource(context, source, { saltenv });
  if (!path) return false;
  const variables = templateVariables({ context: args.context ?? null, defaults: args.defaults ?? null });
  load(context, engine ? renderSource(context, source, path, { engine, saltenv, variables }) : readFileSync(path));
  return true;
}

const getSelections = defineFunction({
  name: 'debconf.get_selections',
  doc: "Gives each package's answers, as lists of question, type and value.",
  unavailable: cannotRead,
  params: { fetchempty: param.flag(true) },
  run(context, { fetchempty }) {
    const byOwner = new Dict();
    for (const [owner, ...answer] of readAnswers(context)) {
      if (fetchempty || answer[2]) byOwner.set(owner, [...(listAt(byOwner, owner) ?? []), answer]);
    }
    return byOwner;
  },
});

export const debconfFunctions = [
  getSelections,
  defineFunction({
    name: 'debconf.show',
    doc: "Gives one package's answers, or None.",
    unavailable: cannotRead,
    params: { name: param.text() },
    run: (context, { name }) => getSelections.call(context).get(name) ?? null,
  }),
  defineFunction({
    name: 'debconf.set',
    doc: 'Answers one question. Further arguments are further words of the value.',
    unavailable,
    params: {
      package: param.text(),
      question: param.text(),
      type: param.text(),
      value: param.value(),
      extra: param.rest(),
    },
    run(context, args) {
      const words = [args.value, ...args.extra].map((word) => (typeof word === 'boolean' ? String(word) : str(word)));
      load(context, lineOf([args.package, args.question, args.type, words.join(' ')]));
      return true;
    },
  }),
  defineFunction({
    name: 'debconf.set_file',
    doc: 'Loads answers from a file. Gives False if there is no such file.',
    unavailable,
    params: { path: param.text(), saltenv: param.text('base'), kwargs: param.ignoredKeywords() },
    run: (context, args) => loadFile(context, args.path, args),
  }),
  defineFunction({
    name: 'debconf.set_template',
    doc: 'Loads answers from a template. Gives False if there is no such file.',
    unavailable,
    params: {
      ...{ path: param.text(), template: param.text(), context: param.value(), defaults: param.value() },
      ...{ saltenv: param.text('base'), kwargs: param.ignoredKeywords() },
    },
    run: (context, args) => loadFile(context, args.path, args),
  }),
];

function answerOf(owner: string, question: string, given: Value): Answer {
  const [type, value] = ['type', 'value'].map((key) => (given instanceof Dict ? given.get(key) : undefined));
  if (type === undefined || value === undefined) throw new CommandError(`'${question}' needs a type and a value`);
  const isYes = truthy(value) && str(value).toLowerCase() !== 'false';
  return [owner, question, str(type), type === 'boolean' ? String(isYes) : str(value)];
}

const set = defineState({
  name: 'debconf.set',
  doc: 'Keeps the answers of the package `name`. `data` gives a `type` and a `value` for each question.',
  unavailable: cannotRead,
  params: { name: param.text(), data: param.dict(), kwargs: param.ignoredKeywords() },
  plan: (context, { name, data }) =>
    guarded(() => {
      const current = new Set(readAnswers(context).map((answer) => answer.join(' ')));
      const answers = [...data].map(([question, given]) => answerOf(name, str(question), given));
      const pending = answers.filter(
        (answer) => !current.has(answer.join(' ').trimEnd()) && !current.has(answer.join(' ')),
      );
      if (pending.length === 0) return succeeded('All specified answers are already set');
      const input = pending.map(lineOf).join('');
      const unchanged = answers.flatMap((answer) => (pending.includes(answer) ? [] : `${answer[1]} `));
      const comment = unchanged.length > 0 ? `Unchanged answers: ${unchanged.join('')}` : '';
      const changes = (prefix: string): Dict =>
        new Dict(
          pending.map(([, question, type, value]) => [
            question,
            prefix + (type === 'password' ? '(password hidden)' : value),
          ]),
        );
      return {
        comment,
        changes: changes('New value: '),
        foresee: reporting(changes('')),
        apply() {
          load(context, input);
          return succeeded(comment, changes(''));
        },
      };
    }),
});

const setFile = defineState({
  name: 'debconf.set_file',
  doc: 'Loads answers from a file or a template on every run. It never reports changes.',
  unavailable,
  params: {
    ...{ name: param.text(), source: param.text(), template: param.text(null) },
    ...{ context: param.value(null), defaults: param.value(null), kwargs: param.ignoredKeywords() },
  },
  plan: (context, args) =>
    guarded(() => ({
      comment: 'Debconf selections would have been set.',
      apply: () =>
        loadFile(context, args.source, { ...args, saltenv: context.saltenv })
          ? succeeded('Debconf selections were set.')
          : failed('Unable to set debconf selections from file.'),
    })),
});

export const debconfStates = [set, setFile];
