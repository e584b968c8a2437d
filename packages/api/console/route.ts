import { useEffect, useState } from 'preact/hooks';

export type Fields = Readonly<Record<string, string | number | undefined>>;

/** `#/page/subject?query`. Filters live in the address, so that any view can be shared or reloaded. */
export interface Route {
  readonly page: string;
  readonly subject: string;
  readonly query: Readonly<Record<string, string | undefined>>;
}

export function queryOf(fields: Fields): string {
  const given = Object.entries(fields).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

export function link(page: string, subject = '', query: Fields = {}): string {
  return `#/${page}${subject && `/${encodeURIComponent(subject)}`}${queryOf(query)}`;
}

function currentRoute(): Route {
  const [, page = '', subject = '', query = ''] = /^#\/(\w*)\/?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this takes a broken escape.
  const decoded = new URLSearchParams(`s=${subject}`).get('s') ?? '';
  return { page, subject: decoded, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Changes the query without a step in the browser's history. Any change leads back to the first page of a list. */
export function refine(changes: Fields): void {
  const { page, subject, query } = currentRoute();
  location.replace(link(page, subject, { ...query, offset: undefined, before: undefined, ...changes }));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
