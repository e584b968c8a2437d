import type { Subject } from '../subject.ts';
import { runChroot } from './chroot.ts';
import { hasExec, shellInfo, shells, tty, which, whichBin } from './programs.ts';
import { retcode, run, runAll, runBackground, runStderr, runStdout, shell } from './run.ts';
import { execCode, execCodeAll, script, scriptRetcode } from './script.ts';
import { runState, scriptState, waitScriptState, waitState } from './states.ts';

export const cmdSubject: Subject = {
  functions: [
    ...[run, shell, runAll, runStdout, runStderr, retcode, runBackground, runChroot],
    ...[script, scriptRetcode, execCode, execCodeAll],
    ...[which, whichBin, hasExec, shells, shellInfo, tty],
  ],
  states: [runState, waitState, scriptState, waitScriptState],
};
