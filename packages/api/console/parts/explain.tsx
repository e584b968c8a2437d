import { useState } from 'preact/hooks';
import type { Preview } from '../../src/console/shapes.ts';
import { link } from '../route.ts';
import { post, useAction } from '../server.ts';
import { Card, Problem } from './basics.tsx';

/** Asks one minion about a state or a pillar key. Neither function changes anything, so nothing is confirmed. */
export function Explain({ minion }: { minion: string }) {
  const [subject, setSubject] = useState('');
  const action = useAction();
  const ask = (fun: string, keyword: string): void =>
    action.act(async () => {
      // Quoted for YAML, so that it stays text, and then for the shell's rules by which arguments are split.
      const args = `${keyword}='${JSON.stringify(subject).replaceAll("'", `'"'"'`)}'`;
      const command = { target: minion, targetType: 'list', fun, args };
      const { seal, ids } = await post<Preview>('preview', command);
      if (ids.length !== 1 || ids[0] !== minion) throw new Error('This id cannot be targeted alone.');
      location.assign(link('jobs', (await post<{ jid: string }>('run', { ...command, seal })).jid));
    });
  return (
    <Card title="Explain">
      <div class="run">
        <label>
          A state's ID, or a pillar key
          <input
            class="code"
            spellcheck={false}
            placeholder="nginx:port"
            value={subject}
            onInput={({ currentTarget }) => setSubject(currentTarget.value)}
          />
        </label>
        <div class="buttons">
          <button type="button" disabled={subject === ''} onClick={() => ask('state.explain', 'id')}>
            Explain the state
          </button>
          <button type="button" disabled={subject === ''} onClick={() => ask('pillar.explain', 'key')}>
            Explain the pillar key
          </button>
        </div>
      </div>
      <Problem text={action.error} />
    </Card>
  );
}
