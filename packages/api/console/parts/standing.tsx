import type { Standing } from '../../src/console/shapes.ts';
import { counted, number } from '../format.ts';
import { link } from '../route.ts';
import { Ago, Badge } from './basics.tsx';

export function Presence({ minion: { up, failing } }: { minion: Standing }) {
  return (
    <>
      <Badge tone={up ? 'good' : 'bad'}>{up ? 'up' : 'down'}</Badge>{' '}
      {failing > 0 && <Badge tone="warn">{number(failing)} failing</Badge>}
    </>
  );
}

export function LastHighstate({ minion: { highstate, id } }: { minion: Standing & { id: string } }) {
  if (!highstate) return <span class="faint">none yet</span>;
  const { jid, time, result, total, changed, failed } = highstate;
  const failure = failed > 0 ? `${number(failed)} of ${number(total)} failed` : 'did not run';
  const success = changed > 0 ? `${number(changed)} of ${number(total)} changed` : `${counted(total, 'state')} ok`;
  return (
    <>
      <a class={result ? undefined : 'ink bad'} href={link('jobs', jid, { find: id })}>
        {result ? success : failure}
      </a>{' '}
      <span class="faint">
        <Ago time={time} />
      </span>
    </>
  );
}
