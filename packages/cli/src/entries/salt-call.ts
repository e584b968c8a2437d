import { saltCall } from '../call/main.ts';
import { SALT_CALL } from '../call/spec.ts';
import { runCommand } from '../command/index.ts';

runCommand(SALT_CALL, saltCall);
