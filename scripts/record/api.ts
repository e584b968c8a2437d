// Records what real Salt's rest_cherrypy answers to fixtures/api/cases.yaml. Run: npx tsx scripts/record/api.ts
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { API_FIXTURES, apiCases, startForCases } from '../../test/support/api.ts';

async function record(): Promise<void> {
  const { api } = await startForCases('3008', '3008');
  try {
    const salt = (await api.fleet.run('salt-api', ['--version'], '3008')).stdout.split(' ')[1];
    const lines: string[] = [];
    for (const [name, request] of Object.entries(apiCases())) {
      lines.push(`  ${JSON.stringify(name)}: ${JSON.stringify(await api.observe(request))}`);
    }
    writeFileSync(join(API_FIXTURES, 'recorded.json'), `{"salt": "${salt}", "cases": {\n${lines.join(',\n')}\n}}\n`);
  } finally {
    await api.fleet.close();
  }
}

void record();
