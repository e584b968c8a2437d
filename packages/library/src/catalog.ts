import { accountsSubject } from './accounts/index.ts';
import { archiveSubject } from './archive/index.ts';
import { cmdSubject } from './cmd/index.ts';
import { configSubject } from './config/index.ts';
import { cpSubject } from './cp/index.ts';
import { cronSubject } from './cron/index.ts';
import { fileSubject } from './file/index.ts';
import { firewallSubject } from './firewall/index.ts';
import { gitSubject } from './git/index.ts';
import { grainsSubject } from './grains/index.ts';
import { httpSubject } from './http/index.ts';
import { iniSubject } from './ini/index.ts';
import { languagesSubject } from './languages/index.ts';
import { machineSubject } from './machine/index.ts';
import { matchSubject } from './match/index.ts';
import { mysqlSubject } from './mysql/index.ts';
import { networkSubject } from './network/index.ts';
import { pillarSubject } from './pillar/index.ts';
import { pkgSubject } from './pkg/index.ts';
import { postgresSubject } from './postgres/index.ts';
import { saltutilSubject } from './saltutil/index.ts';
import { serviceSubject } from './service/index.ts';
import { sshSubject } from './ssh/index.ts';
import { stateSubject } from './state/index.ts';
import type { Subject } from './subject.ts';
import { sysSubject } from './sys/index.ts';
import { templatingSubject } from './templating/index.ts';
import { testSubject } from './test/index.ts';

export const subjects: readonly Subject[] = [
  accountsSubject,
  archiveSubject,
  cmdSubject,
  configSubject,
  cpSubject,
  cronSubject,
  fileSubject,
  firewallSubject,
  gitSubject,
  grainsSubject,
  httpSubject,
  iniSubject,
  languagesSubject,
  machineSubject,
  matchSubject,
  mysqlSubject,
  networkSubject,
  pillarSubject,
  pkgSubject,
  postgresSubject,
  saltutilSubject,
  serviceSubject,
  sshSubject,
  stateSubject,
  sysSubject,
  templatingSubject,
  testSubject,
];
