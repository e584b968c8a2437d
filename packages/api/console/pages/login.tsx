import type { Viewer } from '../../src/console/shapes.ts';
import { Problem } from '../parts/basics.tsx';
import { post, useAction, useView } from '../server.ts';

const focus = (field: HTMLElement | null): void => field?.focus();

export function Login({ onEnter }: { onEnter(viewer: Viewer): void }) {
  const { data: methods, error } = useView<string[]>('methods', {});
  const action = useAction();
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.target as HTMLFormElement));
    action.act(() => post<Viewer>('login', fields).then(onEnter));
  };
  return (
    <main class="login">
      <form class="card" onSubmit={submit}>
        <img src="icon.svg" alt="" width="44" height="44" />
        <h1>Log in to Brine</h1>
        <label>
          User
          <input ref={focus} name="username" autocomplete="username" autocapitalize="off" required />
        </label>
        <label>
          Password
          <input name="password" type="password" autocomplete="current-password" required />
        </label>
        <label hidden={(methods?.length ?? 0) < 2}>
          Method
          <select name="eauth">
            {methods?.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <Problem
          text={
            action.error ??
            error ??
            (methods?.length === 0 ? 'Nobody can log in: the master has no external_auth.' : undefined)
          }
        />
        <button type="submit" class="primary" disabled={!methods?.length} aria-busy={action.isBusy}>
          Log in
        </button>
      </form>
    </main>
  );
}
