import { runProgram } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { Dict, dictAt, formatPosition, SourceError, sequenceItems, str, textAt, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';

const TIMEOUT_SECONDS = 60;

/** The SLS that the `master_tops` option assigns to a minion, by environment. */
export function externalTops(opts: Dict, minionId: string): Dict {
  const command = textAt(dictAt(opts, 'master_tops') ?? new Dict(), 'ext_nodes');
  if (!command) return new Dict();
  // The id is an argument of the shell, and never part of its text.
  const { status, stdout } = runProgram('/bin/sh', ['-c', `${command.trim()} "$1"`, 'sh', minionId], {
    timeoutSeconds: TIMEOUT_SECONDS,
  });
  if (status !== 0) throw failure(`exited with status ${status}`);
  const node = parse(stdout) ?? new Dict();
  if (!(node instanceof Dict)) throw failure('did not give a mapping');
  const classes = node.get('classes') ?? null;
  if (classes === null) return new Dict();
  const names = classes instanceof Dict ? classes.keys() : sequenceItems(classes);
  if (!names) throw failure("gave 'classes' that are neither a list nor a mapping");
  return new Dict([[str(node.get('environment') ?? 'base'), names.map(str)]]);
}

function parse(output: string): Value {
  try {
    return loadYaml(output, 'its output');
  } catch (error) {
    throw error instanceof SourceError ? failure(`gave bad YAML, at ${formatPosition(error.position)}`) : error;
  }
}

function failure(what: string): CommandError {
  return new CommandError(`The ext_nodes command of master_tops ${what}`);
}
