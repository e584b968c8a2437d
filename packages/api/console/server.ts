import { useEffect, useState } from 'preact/hooks';
import { type Fields, queryOf } from './route.ts';

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

let endSession = (): void => {};

export function onSessionEnd(listener: () => void): void {
  endSession = listener;
}

async function request<Answer>(path: string, init?: RequestInit): Promise<Answer> {
  const response = await fetch(`api/${path}`, init).catch(() => {
    throw new Refusal(503, 'salt-api cannot be reached.');
  });
  if (response.ok) return response.json();
  if (response.status === 401) endSession();
  const { error } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, error ?? `salt-api answered with status ${response.status}.`);
}

export function get<Answer>(view: string, fields: Fields = {}): Promise<Answer> {
  return request(view + queryOf(fields));
}

export function post<Answer>(action: string, body: object = {}): Promise<Answer> {
  const headers = { 'Content-Type': 'application/json', 'X-Brine-Console': '1' };
  return request(action, { method: 'POST', headers, body: JSON.stringify(body) });
}

export interface Live<Data> {
  /** The last answer. It stays while a new one is on its way, and while the server is away. */
  readonly data: Data | undefined;
  readonly error: string | undefined;
  refresh(): void;
}

const RETRY_SECONDS = 3;

/** Keeps a view's data fresh while the page is in sight. `pause` gives the seconds between answers; undefined stops. */
export function useView<Data>(
  view: string,
  fields: Fields,
  pause: (data: Data) => number | undefined = () => undefined,
): Live<Data> {
  const [state, setState] = useState<{ data?: Data; error?: string }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let [timer, isWanted] = [0, true];
    const again = (seconds: number | undefined): void => {
      if (seconds !== undefined) timer = setTimeout(() => (document.hidden ? again(0.5) : load()), seconds * 1000);
    };
    const load = async (): Promise<void> => {
      try {
        const data = await get<Data>(view, fields);
        if (!isWanted) return;
        setState({ data });
        again(pause(data));
      } catch (error) {
        if (!isWanted) return;
        const { status, message } = error as Refusal;
        setState(({ data }) => ({ data: status >= 500 ? data : undefined, error: message }));
        if (status >= 500) again(RETRY_SECONDS);
      }
    };
    void load();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [view, queryOf(fields), round]);
  return { data: state.data, error: state.error, refresh: () => setRound((count) => count + 1) };
}

/** Runs one action at a time, and keeps its refusal for the page to show. */
export function useAction(): {
  isBusy: boolean;
  error: string | undefined;
  act(work: () => Promise<unknown>): void;
  clear(): void;
} {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  const act = (work: () => Promise<unknown>): void => {
    if (state.isBusy) return;
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error: Error) => setState({ isBusy: false, error: error.message }),
    );
  };
  return { isBusy: state.isBusy, error: state.error, act, clear: () => setState(({ isBusy }) => ({ isBusy })) };
}
