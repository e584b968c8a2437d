import type { ComponentType } from 'preact';
import type { Permission, Viewer } from '../../src/console/shapes.ts';
import type { Route } from '../route.ts';

export interface PageProps extends Route {
  readonly viewer: Viewer;
}

/** An entry of the navigation. Its name is also the permission that it needs. */
export interface Page {
  readonly name: Permission;
  readonly title: string;
  /** Pressed after `g`. */
  readonly key: string;
  /** A path on a grid of 24 by 24. */
  readonly icon: string;
  readonly List: ComponentType<PageProps>;
  /** For an address with a subject, such as one job. */
  readonly Detail?: ComponentType<PageProps>;
}
