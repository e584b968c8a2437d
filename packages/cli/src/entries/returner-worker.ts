import { httpRequest } from '@brine/library';
import { openBuiltIn, returnerTasks } from '@brine/returners';
import { serveTasks } from '@brine/runtime';

void serveTasks(returnerTasks((address) => openBuiltIn(address, httpRequest)));
