import { runCommand } from '../command/index.ts';
import { saltKey } from '../key/main.ts';
import { SALT_KEY } from '../key/spec.ts';

runCommand(SALT_KEY, saltKey);
