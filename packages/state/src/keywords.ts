/** The requisites that order states. A later one has more say in how early its target runs. */
export const REQUISITES = [
  'onfail',
  'onfail_any',
  'onfail_all',
  'require',
  'require_any',
  'onchanges',
  'onchanges_any',
  'watch',
  'watch_any',
  'prereq',
] as const;

export type Requisite = (typeof REQUISITES)[number];

/** Arguments whose value is a list of references to other states; `extend` appends to these. */
export const REFERENCE_LISTS: ReadonlySet<unknown> = new Set([...REQUISITES, 'prerequired', 'listen']);

/** Arguments that the compiler and executor act on. A state gets one only by declaring it. */
export const GLOBAL_ARGUMENTS: ReadonlySet<unknown> = new Set([
  ...REFERENCE_LISTS,
  ...['require_in', 'watch_in', 'onchanges_in', 'onfail_in', 'prereq_in', 'listen_in', 'use', 'use_in', 'onfail_stop'],
  ...['onlyif', 'unless', 'creates', 'check_cmd', 'cmd_opts_exclude', 'retry', 'failhard', 'parallel', 'aggregate'],
  ...['reload_modules', 'force_reload_modules', 'reload_grains', 'reload_pillar', 'fire_event', 'no_log'],
  ...['runas', 'runas_password', 'umask', 'saltenv', 'order', 'state', 'fun', 'sfun'],
]);
