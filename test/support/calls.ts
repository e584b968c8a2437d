import type { Flavour, Fleet } from './fleet.ts';

export type Call = [fun: string, args?: unknown[], kwargs?: object];

/** Makes several calls in one job, since each job costs Salt about a second. Gives their results by minion. */
export async function callAll(fleet: Fleet, ids: string[], calls: Call[], master: Flavour = 'brine') {
  const template = `{% set results = [] %}
{% for call in calls %}{% do results.append(salt[call.fun](*call.args, **call.kwargs)) %}{% endfor %}
{{ results | json }}`;
  const listed = JSON.stringify(calls.map(([fun, args = [], kwargs = {}]) => ({ fun, args, kwargs })));
  const path = fleet.write('calls.sls', `#!jinja|json\n{% load_json as calls %}${listed}{% endload %}${template}`);
  return fleet.salt(['-t', '90', '-L', ids.join(','), 'slsutil.renderer', path], master);
}
