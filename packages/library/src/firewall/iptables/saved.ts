// Reads the format of iptables-save.
import { Dict, dict, dictAt, listAt, textsAt } from '@brine/values';
import { splitShellWords } from '../../cmd/shell-words.ts';

/** The key for each option that has two spellings. Other keys are the option's own name. */
const KEYS = new Map(
  Object.entries({
    p: 'protocol',
    s: 'source',
    d: 'destination',
    j: 'jump',
    g: 'goto',
    i: 'in-interface',
    o: 'out-interface',
    f: 'fragment',
    c: 'set-counters',
    m: 'match',
    sport: 'source_port',
    dport: 'destination_port',
    sports: 'source-ports',
    dports: 'destination-ports',
  }),
);

/** Each option's values. A negated one starts with `!`, and an option without a value has an empty one. */
function parseRule(words: readonly string[]): Dict {
  const options: { key: string; values: string[] }[] = [];
  for (const [index, word] of words.entries()) {
    const name = words[index - 1] === '--comment' ? undefined : /^--?([a-z][\w-]*)$/.exec(word)?.[1];
    if (name !== undefined)
      options.push({ key: KEYS.get(name) ?? name, values: words[index - 1] === '!' ? ['!'] : [] });
    else if (word !== '!') options.at(-1)?.values.push(word);
  }
  const rule = new Dict();
  for (const { key, values } of options) rule.set(key, [...textsAt(rule, key), values.join(' ')]);
  return rule;
}

/** Tables, then chains, each with its policy, counters and rules. */
export function parseSaved(text: string): Dict {
  const tables = new Dict();
  let table = new Dict();
  for (const line of text.split('\n')) {
    const [, name, policy, packets, bytes] = /^:(\S+) (\S+)(?: \[(\d+):(\d+)\])?/.exec(line) ?? [];
    if (line.startsWith('*')) {
      table = new Dict();
      tables.set(line.slice(1).trim(), table);
    } else if (name !== undefined) {
      table.set(
        name,
        dict({ policy, 'packet count': packets ?? '0', 'byte count': bytes ?? '0', rules: [], rules_comment: {} }),
      );
    } else if (line.startsWith('-A ')) {
      const [, chainName = '', ...words] = splitShellWords(line);
      const [chain, rule] = [dictAt(table, chainName) ?? new Dict(), parseRule(words)];
      chain.set('rules', [...(listAt(chain, 'rules') ?? []), rule]);
      for (const comment of textsAt(rule, 'comment').slice(0, 1)) dictAt(chain, 'rules_comment')?.set(comment, rule);
    }
  }
  return tables;
}

export function chainIn(tables: Dict, table: string, chain: string): Dict | undefined {
  return dictAt(dictAt(tables, table) ?? new Dict(), chain);
}

/** What two saves of the same rules have in common: no dates and no counters. */
export function essenceOf(text: string): string {
  return text
    .split('\n')
    .map((line) => line.replace(/ \[\d+:\d+\]$/, '').trim())
    .filter((line) => /^[^#]/.test(line))
    .join('\n');
}
