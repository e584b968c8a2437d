import { useEffect, useRef } from 'preact/hooks';
import type { Viewer } from '../src/console/shapes.ts';
import { PAGES } from './pages/index.ts';
import type { Page } from './pages/page.ts';
import { Icon, Problem } from './parts/basics.tsx';
import { link, useRoute } from './route.ts';
import { post, useAction } from './server.ts';
import { switchTheme } from './theme.ts';

/** The navigation around the current page. */
export function Shell({ viewer, onLeave }: { viewer: Viewer; onLeave(): void }) {
  const route = useRoute();
  const open = PAGES.filter(({ name }) => viewer.may.includes(name));
  const page = PAGES.find(({ name }) => name === route.page) ?? (open[0] as Page);
  const Content = (route.subject && page.Detail) || page.List;
  const main = useRef<HTMLElement>(null);
  const leaving = useAction();
  useShortcuts(open);
  useEffect(() => {
    document.title = [route.subject, page.title, 'Brine'].filter(Boolean).join(' · ');
    // A screen reader and the Tab key go on from the new page, unless that has put the focus somewhere itself.
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page, route.subject]);

  return (
    <div class="shell">
      <header class="side">
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width="30" height="30" />
          <span>
            <b>Brine</b>
            <small>{viewer.master}</small>
          </span>
        </a>
        <nav aria-label="Pages">
          {open.map(({ name, title, key, icon }) => (
            <a key={name} href={link(name)} aria-current={name === page.name ? 'page' : undefined}>
              <Icon path={icon} />
              <span>{title}</span>
              <kbd aria-hidden>g {key}</kbd>
            </a>
          ))}
        </nav>
        <div class="account">
          <span>{viewer.user}</span>
          <button
            type="button"
            class="quiet"
            aria-label="Switch between light and dark"
            title="Light or dark"
            onClick={switchTheme}
          >
            <Icon path="M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z" />
          </button>
          <button
            type="button"
            class="quiet"
            aria-label="Log out"
            title="Log out"
            onClick={() => leaving.act(() => post('logout').then(onLeave))}
          >
            <Icon path="M10 4H5v16h5M10 12h10M16 8l4 4-4 4" />
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <Problem text={leaving.error && `You are still logged in. ${leaving.error}`} />
        <Content key={`${page.name}/${route.subject}`} {...route} viewer={viewer} />
      </main>
    </div>
  );
}

/** `g` and a letter opens a page; `/` goes to the page's first field. */
function useShortcuts(pages: readonly Page[]): void {
  useEffect(() => {
    let previous = '';
    const onKey = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).closest('input:not([type=checkbox]), select, dialog');
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      const page = previous === 'g' ? pages.find(({ key }) => key === event.key) : undefined;
      previous = event.key;
      if (page) location.hash = link(page.name);
      if (event.key === '/') document.querySelector<HTMLElement>('main input')?.focus();
      if (page || event.key === '/') event.preventDefault();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [pages.length]);
}
