import { useState } from 'preact/hooks';
import type { Command, Preview } from '../../src/console/shapes.ts';
import { counted, number } from '../format.ts';
import { Badge, Card, Empty, Heading, Names, Problem } from '../parts/basics.tsx';
import { Confirm } from '../parts/controls.tsx';
import { link } from '../route.ts';
import { post, useAction } from '../server.ts';
import type { PageProps } from './page.ts';

const TARGET_TYPES: Readonly<Record<string, readonly [name: string, example: string]>> = {
  glob: ['Glob', 'web*'],
  compound: ['Compound', 'web* and G@os:Debian'],
  list: ['List', 'web1, web2'],
  grain: ['Grain', 'os:Debian'],
  pillar: ['Pillar', 'role:database'],
  nodegroup: ['Nodegroup', 'frontends'],
  pcre: ['Regex', 'web\\d+'],
  grain_pcre: ['Grain regex', 'os:(Debian|Ubuntu)'],
  pillar_pcre: ['Pillar regex', 'role:(web|db)'],
  ipcidr: ['Subnet', '10.0.0.0/24'],
};
const COMMON_FUNCTIONS =
  'test.ping state.plan state.apply state.highstate cmd.run grains.items pkg.list_upgrades service.restart saltutil.refresh_pillar'.split(
    ' ',
  );

/** Nothing is sent that has not been previewed, and nothing but a dry run that has not been confirmed. */
export function Run({ query }: PageProps) {
  const { target = '', targetType = 'glob', fun = '', args = '' } = query;
  const [command, setCommand] = useState<Command>({ target, targetType, fun, args });
  const [checked, setChecked] = useState<{ command: Command; preview: Preview }>();
  const [isAsking, setAsking] = useState(false);
  const action = useAction();
  const preview = checked?.command === command ? checked.preview : undefined;

  const field = (name: keyof Command) => ({
    value: command[name],
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      setCommand({ ...command, [name]: currentTarget.value }),
  });
  const typing = { class: 'code', spellcheck: false, autocapitalize: 'off', autocomplete: 'off' } as const;
  const check = (event: SubmitEvent): void => {
    event.preventDefault();
    setChecked(undefined);
    action.act(async () => setChecked({ command, preview: await post<Preview>('preview', command) }));
  };
  const send = (dryRun: boolean): void =>
    action.act(async () => {
      const { jid } = await post<{ jid: string }>('run', { ...command, dryRun, seal: preview?.seal });
      location.assign(link('jobs', jid));
    });

  return (
    <>
      <Heading title="Run" note="Preview the target, try a dry run, then confirm." />
      <form class="card run" onSubmit={check}>
        <label>
          Target
          <input {...field('target')} {...typing} placeholder={TARGET_TYPES[command.targetType]?.[1]} required />
        </label>
        <label>
          Match by
          <select {...field('targetType')}>
            {Object.entries(TARGET_TYPES).map(([value, [name]]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <label>
          Function
          <input {...field('fun')} {...typing} list="functions" placeholder="state.apply" required />
        </label>
        <label>
          Arguments
          <input {...field('args')} {...typing} placeholder="nginx pillar='{port: 80}'" />
        </label>
        <datalist id="functions">
          {COMMON_FUNCTIONS.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <div class="buttons">
          <button type="submit" class={preview ? undefined : 'primary'} aria-busy={action.isBusy}>
            Preview
          </button>
        </div>
      </form>
      {!isAsking && <Problem text={action.error} />}
      {preview && (
        <Card
          title={`${counted(preview.count, 'minion')} ${preview.count === 1 ? 'matches' : 'match'}`}
          aside={preview.down ? <Badge tone="bad">{number(preview.down)} down</Badge> : null}
        >
          {preview.count === 0 ? (
            <Empty>Nothing would be sent.</Empty>
          ) : (
            <div class="padded">
              <Names crowd={preview} isLinked={false} />
              <div class="buttons">
                {preview.canDryRun ? (
                  <button type="button" onClick={() => send(true)}>
                    Dry run
                  </button>
                ) : (
                  <span>Only state runs have a dry run.</span>
                )}
                <button type="button" class="primary" onClick={() => setAsking(true)}>
                  Run…
                </button>
              </div>
            </div>
          )}
        </Card>
      )}
      {preview && isAsking && (
        <Confirm
          title={`Run on ${counted(preview.count, 'minion')}?`}
          verb="Run"
          action={action}
          onConfirm={() => send(false)}
          onCancel={() => setAsking(false)}
        >
          <pre>{`${command.fun} ${command.args}`}</pre>
          <Names crowd={preview} isLinked={false} />
        </Confirm>
      )}
    </>
  );
}
