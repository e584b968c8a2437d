import type { Subject } from '../subject.ts';
import { aliasesTopic } from './aliases/index.ts';
import { dataTopic } from './data/index.ts';
import { diskDeviceFunctions } from './disk/devices.ts';
import { diskUsageFunctions } from './disk/usage.ts';
import { environTopic } from './environ/index.ts';
import { hostsFunctions } from './hosts/functions.ts';
import { hostStates } from './hosts/states.ts';
import { kmodFunctions } from './kmod/functions.ts';
import { kmodStates } from './kmod/states.ts';
import { localeTopic } from './locale/index.ts';
import { logrotateTopic } from './logrotate/index.ts';
import { mountFunctions } from './mount/functions.ts';
import { mountStates } from './mount/states.ts';
import { processFunctions } from './ps/process-functions.ts';
import { resourceFunctions } from './ps/resource-functions.ts';
import { statusTopic } from './status/index.ts';
import { sysctlTopic } from './sysctl/index.ts';
import { systemTopic } from './system/index.ts';
import { timezoneTopic } from './timezone/index.ts';

const topics: readonly Subject[] = [
  aliasesTopic,
  dataTopic,
  { functions: [...diskUsageFunctions, ...diskDeviceFunctions] },
  environTopic,
  { functions: hostsFunctions, states: hostStates },
  { functions: kmodFunctions, states: kmodStates },
  localeTopic,
  logrotateTopic,
  { functions: mountFunctions, states: mountStates },
  { functions: [...processFunctions, ...resourceFunctions] },
  statusTopic,
  sysctlTopic,
  systemTopic,
  timezoneTopic,
];

export const machineSubject: Subject = {
  functions: topics.flatMap(({ functions }) => functions),
  states: topics.flatMap(({ states = [] }) => states),
};
