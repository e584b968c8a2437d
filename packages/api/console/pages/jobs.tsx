import type { JobList } from '../../src/console/shapes.ts';
import { Card, Heading, Loaded } from '../parts/basics.tsx';
import { Choices, Search } from '../parts/controls.tsx';
import { JobTable } from '../parts/job-table.tsx';
import { link, refine } from '../route.ts';
import { useView } from '../server.ts';
import type { PageProps } from './page.ts';

const OUTCOMES = { '': 'All', failed: 'Failed', incomplete: 'Incomplete', succeeded: 'Succeeded' };

export function Jobs({ query }: PageProps) {
  const live = useView<JobList>('jobs', query, () => (query.before ? undefined : 3));
  return (
    <>
      <Heading
        title="Jobs"
        note="Newest first. Look-ups such as saltutil.find_job show only when you search for them."
      />
      <div class="toolbar">
        <Search name="fun" label="Function" query={query} />
        <Search name="target" label="Target" query={query} />
        <Search name="minion" label="Minion id" query={query} />
        <Search name="user" label="User" query={query} />
        <Choices name="outcome" label="Outcome" query={query} choices={OUTCOMES} />
      </div>
      <Loaded live={live}>
        {({ rows, older }) => (
          <Card>
            <JobTable
              rows={rows}
              none={older ? 'No match so far. There are older jobs to search.' : 'No job matches.'}
            />
            {(older || query.before) && (
              <div class="pager">
                <button type="button" disabled={!query.before} onClick={() => refine({})}>
                  Newest
                </button>
                <button
                  type="button"
                  disabled={!older}
                  onClick={() => location.assign(link('jobs', '', { ...query, before: older ?? '' }))}
                >
                  Older
                </button>
              </div>
            )}
          </Card>
        )}
      </Loaded>
    </>
  );
}
