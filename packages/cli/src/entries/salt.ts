import { runCommand } from '../command/index.ts';
import { salt } from '../salt/main.ts';
import { SALT } from '../salt/spec.ts';

runCommand(SALT, salt);
