import { cmdSubject } from './cmd/index.ts';
import { configSubject } from './config/index.ts';
import { cpSubject } from './cp/index.ts';
import { fileSubject } from './file/index.ts';
import { grainsSubject } from './grains/index.ts';
import { matchSubject } from './match/index.ts';
import { pillarSubject } from './pillar/index.ts';
import { saltutilSubject } from './saltutil/index.ts';
import { stateSubject } from './state/index.ts';
import type { Subject } from './subject.ts';
import { sysSubject } from './sys/index.ts';
import { templatingSubject } from './templating/index.ts';
import { testSubject } from './test/index.ts';

export const subjects: readonly Subject[] = [
  cmdSubject,
  configSubject,
  cpSubject,
  fileSubject,
  grainsSubject,
  matchSubject,
  pillarSubject,
  saltutilSubject,
  stateSubject,
  sysSubject,
  templatingSubject,
  testSubject,
];
