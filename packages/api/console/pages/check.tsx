import { useState } from 'preact/hooks';
import type { CheckChange, CheckFinding, CheckReport, Severity, Some } from '../../src/console/check-shapes.ts';
import { counted, number } from '../format.ts';
import { Badge, Card, Empty, Fold, Heading, Names, Problem, type Tone } from '../parts/basics.tsx';
import { Diff } from '../parts/result.tsx';
import { post, useAction } from '../server.ts';
import type { PageProps } from './page.ts';

const FIELDS = [
  ['tgt', 'Compound target', 'All minions'],
  ['before', 'Compare with git revision', 'None'],
  ['after', 'Check git revision', 'The files as they are'],
] as const;
const SECTIONS: readonly (readonly [Severity, string, Tone])[] = [
  ['errors', 'Errors', 'bad'],
  ['warnings', 'Warnings', 'warn'],
  ['unjudged', 'Not judged', 'info'],
];
const TONES: Record<CheckChange['change'], Tone> = {
  added: 'good',
  removed: 'bad',
  changed: 'warn',
  'not known': 'info',
};

export function Check({ query, viewer }: PageProps) {
  const [asked, setAsked] = useState({ tgt: query.tgt ?? '', before: query.before ?? '', after: query.after ?? '' });
  const [report, setReport] = useState<CheckReport>();
  const action = useAction();
  const isLinked = viewer.may.includes('minions');
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    setReport(undefined);
    action.act(async () => setReport(await post<CheckReport>('check', asked)));
  };
  const note = report
    ? `${counted(report.minions, 'minion')} and ${counted(report.states, 'state')} checked.`
    : 'Compiles pillar and states from cached grains. No minion is contacted, and nothing is run.';
  return (
    <>
      <Heading title="Check" note={note} />
      <form class="card run check" onSubmit={submit}>
        {FIELDS.map(([name, label, placeholder]) => (
          <label key={name}>
            {label}
            <input
              class="code"
              spellcheck={false}
              autocapitalize="off"
              placeholder={placeholder}
              value={asked[name]}
              onInput={({ currentTarget }) => setAsked({ ...asked, [name]: currentTarget.value })}
            />
          </label>
        ))}
        <div class="buttons">
          <button type="submit" class="primary" aria-busy={action.isBusy}>
            Check
          </button>
        </div>
      </form>
      <Problem text={action.error} />
      {report &&
        SECTIONS.filter(([key]) => key === 'errors' || report[key].total > 0).map(([key, title, tone]) => (
          <Findings key={key} title={title} tone={tone} findings={report[key]} isLinked={isLinked} />
        ))}
      {report?.changes && <Changes changes={report.changes} isLinked={isLinked} />}
    </>
  );
}

function Rest({ of: { total, items } }: { of: Some<unknown> }) {
  return total > items.length ? <Empty>salt-run state.check shows {number(total - items.length)} more.</Empty> : null;
}

function Findings(props: { title: string; tone: Tone; findings: Some<CheckFinding>; isLinked: boolean }) {
  const { title, tone, findings, isLinked } = props;
  return (
    <Card title={title} aside={<Badge tone={findings.total > 0 ? tone : 'good'}>{number(findings.total)}</Badge>}>
      {findings.total === 0 ? (
        <Empty>None was found.</Empty>
      ) : (
        <div class="padded">
          {findings.items.map(({ kind, place, cause, minions }) => (
            <article key={place + cause} class={`state ${tone}`}>
              <header>
                <h3 class="code">{place || 'The whole tree'}</h3>
                <span class="faint end">{minions.count > 0 && counted(minions.count, 'minion')}</span>
                <Badge tone={tone}>{kind}</Badge>
              </header>
              <p>{cause}</p>
              {minions.count > 0 && <Names crowd={minions} isLinked={isLinked} />}
            </article>
          ))}
        </div>
      )}
      <Rest of={findings} />
    </Card>
  );
}

function Changes({ changes, isLinked }: { changes: NonNullable<CheckReport['changes']>; isLinked: boolean }) {
  const { touched, untouched, undecided, groups } = changes;
  return (
    <Card title={`The change touches ${counted(touched, 'minion')}`} aside={`${number(untouched)} untouched`}>
      {groups.items.map(({ minions, changes: own }, index) => (
        <Fold
          key={minions.ids[0]}
          startsOpen={index === 0}
          summary={
            <>
              <b>{counted(minions.count, 'minion')}</b>
              <span class="faint headline">{own.items.map(({ subject }) => subject).join(', ')}</span>
            </>
          }
        >
          {() => (
            <>
              <Names crowd={minions} isLinked={isLinked} />
              {own.items.map((change) => (
                <Change key={change.note + change.subject} {...change} />
              ))}
              <Rest of={own} />
            </>
          )}
        </Fold>
      ))}
      <Rest of={groups} />
      {undecided.count > 0 && (
        <Fold summary={`${counted(undecided.count, 'minion')} that it can touch only in what is not judged`}>
          {() => <Names crowd={undecided} isLinked={isLinked} />}
        </Fold>
      )}
    </Card>
  );
}

function Change({ change, subject, note, details }: CheckChange) {
  return (
    <article class={`state ${TONES[change]}`}>
      <header>
        <h3>{subject}</h3>
        <span class="faint end">{note}</span>
        <Badge tone={TONES[change]}>{change}</Badge>
      </header>
      {details.map(({ name, text, isDiff }) => (
        <div key={name}>
          <p class="code">{isDiff ? name : `${name}: ${text}`}</p>
          {isDiff && <Diff text={text} />}
        </div>
      ))}
    </article>
  );
}
