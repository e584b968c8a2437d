// Bundled by host.ts, and run in a throwaway root. Its argument is the folder that holds the request and the reply.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openPlanningBrine } from './brine.ts';
import type { Request } from './host.ts';
import { UPPER_LAYER } from './plans.ts';
import { runCase, runSetup } from './run.ts';
import { saltMinions } from './salt.ts';

async function main(exchange: string): Promise<void> {
  const { group, cases, saltSocket }: Request = JSON.parse(readFileSync(join(exchange, 'request'), 'utf8'));
  if (group.setup && group.sharedRoot) runSetup(group.setup);
  const open = saltSocket
    ? saltMinions(saltSocket)
    : (configDir: string, name?: string) => openPlanningBrine(configDir, name, UPPER_LAYER);
  const results = [];
  for (const testCase of cases) results.push(await runCase(group, testCase, open));
  writeFileSync(join(exchange, 'reply'), JSON.stringify(results));
}

void main(process.argv[2] as string);
