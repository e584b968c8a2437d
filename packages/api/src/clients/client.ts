import type { MasterLink } from '@brine/client';
import type { Literal } from '@brine/values';
import type { Api } from '../api.ts';
import type { Lowstate } from './lowstate.ts';

/** Reads a command, and gives the step that carries it out. That gives the items for the response's `return`. */
export type Client = (low: Lowstate, api: Api) => (link: MasterLink) => Promise<Literal[]>;
