import type { Subject } from '../subject.ts';
import { alternativesFunctions } from './alternatives.ts';
import { aptFunctions } from './apt/functions.ts';
import { debconfFunctions, debconfStates } from './debconf.ts';
import { dnfFunctions } from './dnf/functions.ts';
import { holdFunctions } from './holds.ts';
import { install } from './install.ts';
import { queryFunctions } from './queries.ts';
import { removeFunctions } from './remove.ts';
import { repositoryFunctions } from './repositories.ts';
import { alternativesStates } from './states/alternatives.ts';
import { holdStates } from './states/held.ts';
import { installed } from './states/installed.ts';
import { latest } from './states/latest.ts';
import { repositoryStates } from './states/pkgrepo.ts';
import { removalStates } from './states/removed.ts';
import { uptodate } from './states/uptodate.ts';
import { update, upgrade } from './upgrade.ts';

export const pkgSubject: Subject = {
  functions: [
    ...[install, update, upgrade, ...removeFunctions, ...holdFunctions, ...queryFunctions, ...repositoryFunctions],
    ...[...aptFunctions, ...dnfFunctions, ...debconfFunctions, ...alternativesFunctions],
  ],
  states: [
    ...[installed, latest, uptodate, ...removalStates, ...holdStates],
    ...[...repositoryStates, ...debconfStates, ...alternativesStates],
  ],
};
