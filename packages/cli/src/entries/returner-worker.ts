import { httpRequest } from '@brine/library';
import { returnerTasks } from '@brine/returners';
import { openCustomReturner, serveTasks } from '@brine/runtime';

void serveTasks(returnerTasks(httpRequest, openCustomReturner));
