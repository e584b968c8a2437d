// Where a plan is not held to its run. The states that a plan marks as unknown are named, with their reasons, in the
// library's `UNFORESEEABLE`; one that is marked for any other reason than those, or an earlier state, fails its case.

/** Failures that only the attempt brings out, by state. Any other failure must be in the plan. */
const SURPRISES: readonly (readonly [states: RegExp, comment: RegExp, why: string])[] = [
  [/./, /No space left|Permission denied|Operation not permitted|Read-only/, 'The file system refuses the write.'],
  [/^file\.(?:managed|serialize|recurse)$/, /^check_cmd execution failed/m, 'check_cmd is a command.'],
  [/^file\.rename$/, /which is or holds the source/, 'The paths are resolved when the file moves.'],
  [/^ssh_auth\./, /leads through a user's link|^Failed to add the ssh key/, 'The file is vetted as it is written.'],
  [/^archive\./, /./, 'Damage shows only when the archive is unpacked.'],
  [/^cron\./, /bad \w+|unknown/, 'crontab checks the table when it is installed.'],
  [/^(?:iptables|nftables|sysctl|mount)\./, /./, 'The kernel checks a change when it is made.'],
  [/^(?:mysql|postgres)_/, /./, 'The server checks a statement when it runs.'],
  [/^(?:user|group|locale|debconf)\./, /./, "The host's tool checks its input when it runs."],
  [/^service\./, /./, 'Whether a service starts or stops is known only by trying.'],
  [/./, /^One or more requisite failed/, 'It follows from another failure, which is judged for itself.'],
];

export function isSurprise(state: string, comment: string): boolean {
  return SURPRISES.some(([states, words]) => states.test(state) && words.test(comment));
}

/** They may do their work and report no changes. */
export const SILENT_STATES: ReadonlySet<string> = new Set(['alternatives.remove']);

/** Cases that are replayed without a plan, and why. Most count or record what any dry run does. */
export const UNPLANNED_CASES: ReadonlyMap<string, string> = new Map([
  ['retry until a check passes', 'Its check_cmd counts its own runs.'],
  ['reload_pillar', 'Its unless command writes the pillar.'],
  ['reload_grains', 'Its unless command writes the grains.'],
  ['listen on a failed state with changes', 'A plan takes a state that would fail to change nothing.'],
  ['the provider of one state', 'It records each call of its stand-in for a service manager.'],
  ['aggregation', 'One state does the work of the next, which a plan shows under each.'],
  ['etag', 'It counts the requests to a server.'],
  ['one refresh for a run, and a change by a command is noticed', 'It counts the calls of apt-get.'],
  ['one read of the database for a run', 'It counts the calls of dpkg-query.'],
]);

/** What a plan may write: the minion's cache, and what the tools that it asks keep for themselves when they answer. */
export const NOT_PART_OF_THE_HOST = new RegExp(
  [
    /\/case-\w+\/root$/,
    /^\/var\/(?:cache|log)$/,
    /^\/var\/lib\/(?:rpm\/rpmdb\.sqlite-|dnf\/history\.sqlite)/,
    /^\/root\/\.(?:npm|cache)$/,
    /\/(?:__pycache__|trustdb\.gpg|random_seed)$/,
    /^\/srv\/data$|^\/var\/lib\/postgresql$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);
