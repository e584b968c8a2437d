/** Runners and wheel functions of Salt's that rest on something which Brine does not have. */
const REASONS: Readonly<Record<string, string>> = {
  'cache.cloud': 'there is no salt-cloud',
  'cache.migrate': 'there is one cache driver',
  'manage.bootstrap': 'there is no salt-ssh',
  'manage.bootstrap_psexec': 'Brine runs on Linux only',
  'manage.safe_accept': 'there is no salt-ssh',
};

export function whyLacking(name: string): string | undefined {
  return Object.hasOwn(REASONS, name) ? REASONS[name] : undefined;
}
