import { runCommand } from '../command/index.ts';
import { SALT_RUN, saltRun } from '../run/main.ts';

runCommand(SALT_RUN, saltRun);
