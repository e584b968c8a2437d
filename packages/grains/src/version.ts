import { version } from '../../../package.json';

export const BRINE_VERSION: string = version;

/** The release of Salt whose behaviour Brine follows. */
export const SALT_VERSION = '3008.6';
export const SALT_VERSION_INFO: readonly number[] = [3008, 6];
