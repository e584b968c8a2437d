import type { JobList, MinionDetail } from '../../src/console/shapes.ts';
import { Ago, Card, Empty, Heading, Loaded } from '../parts/basics.tsx';
import { Search } from '../parts/controls.tsx';
import { Explain } from '../parts/explain.tsx';
import { JobTable } from '../parts/job-table.tsx';
import { LastHighstate, Presence } from '../parts/standing.tsx';
import { link } from '../route.ts';
import { useView } from '../server.ts';
import type { PageProps } from './page.ts';

export function Minion({ subject: id, query, viewer }: PageProps) {
  const live = useView<MinionDetail>('minion', { id }, () => 5);
  const jobs = useView<JobList>('jobs', { minion: id, size: 5 }, () => 10);
  const part = (query.grain ?? '').toLowerCase();
  return (
    <>
      <Heading
        title={id}
        note={live.data && [live.data.system, live.data.version, live.data.address].filter(Boolean).join(' · ')}
      >
        {viewer.may.includes('run') && (
          <a class="button" href={link('run', '', { target: id, targetType: 'list' })}>
            Run on this minion
          </a>
        )}
      </Heading>
      <Loaded live={live}>
        {(minion) => {
          const grains = minion.grains?.filter((pair) => pair.join(' ').toLowerCase().includes(part));
          return (
            <>
              <dl class="card facts">
                <div>
                  <dt>Status</dt>
                  <dd>
                    <Presence minion={minion} />
                  </dd>
                </div>
                <div>
                  <dt>Last answer</dt>
                  <dd>
                    <Ago time={minion.last_answer} />
                  </dd>
                </div>
                <div>
                  <dt>Last highstate</dt>
                  <dd>
                    <LastHighstate minion={minion} />
                  </dd>
                </div>
              </dl>
              <Card title="Recent jobs" aside={<a href={link('jobs', '', { minion: id })}>All its jobs</a>}>
                {jobs.data && <JobTable rows={jobs.data.rows} none="It has returned for no recent job." />}
              </Card>
              {viewer.may.includes('run') && <Explain minion={id} />}
              <Card title="Grains" aside={grains && <Search name="grain" label="Filter grains" query={query} />}>
                {!grains?.length && (
                  <Empty>{grains ? 'No grain matches.' : 'Your rules do not include the runner cache.grains.'}</Empty>
                )}
                <dl class="grains">
                  {grains?.map(([name, text]) => (
                    <div key={name}>
                      <dt>{name}</dt>
                      <dd>{text}</dd>
                    </div>
                  ))}
                </dl>
              </Card>
            </>
          );
        }}
      </Loaded>
    </>
  );
}
