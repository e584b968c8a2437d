import { accountsSubject } from './accounts/index.ts';
import { archiveSubject } from './archive/index.ts';
import { beaconsSubject } from './beacons/index.ts';
import { cmdSubject } from './cmd/index.ts';
import { configSubject } from './config/index.ts';
import { cpSubject } from './cp/index.ts';
import { cronSubject } from './cron/index.ts';
import { eventSubject } from './event/index.ts';
import { fileSubject } from './file/index.ts';
import { firewallSubject } from './firewall/index.ts';
import { gitSubject } from './git/index.ts';
import { grainsSubject } from './grains/index.ts';
import { httpSubject } from './http/index.ts';
import { iniSubject } from './ini/index.ts';
import { languagesSubject } from './languages/index.ts';
import { machineSubject } from './machine/index.ts';
import { matchSubject } from './match/index.ts';
import { mineSubject } from './mine/index.ts';
import { moduleSubject } from './module/index.ts';
import { mysqlSubject } from './mysql/index.ts';
import { networkSubject } from './network/index.ts';
import { orchestrationSubject } from './orchestration/index.ts';
import { pillarSubject } from './pillar/index.ts';
import { pkgSubject } from './pkg/index.ts';
import { postgresSubject } from './postgres/index.ts';
import { publishSubject } from './publish/index.ts';
import { returnersSubject } from './returners/index.ts';
import { saltutilSubject } from './saltutil/index.ts';
import { scheduleSubject } from './schedule/index.ts';
import { secretsSubject } from './secrets/index.ts';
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
  beaconsSubject,
  cmdSubject,
  configSubject,
  cpSubject,
  cronSubject,
  eventSubject,
  fileSubject,
  firewallSubject,
  gitSubject,
  grainsSubject,
  httpSubject,
  iniSubject,
  languagesSubject,
  machineSubject,
  matchSubject,
  mineSubject,
  publishSubject,
  moduleSubject,
  mysqlSubject,
  networkSubject,
  orchestrationSubject,
  pillarSubject,
  pkgSubject,
  postgresSubject,
  returnersSubject,
  saltutilSubject,
  scheduleSubject,
  secretsSubject,
  serviceSubject,
  sshSubject,
  stateSubject,
  sysSubject,
  templatingSubject,
  testSubject,
];
