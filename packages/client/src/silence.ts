export function lookupAdvice(jid: string): string {
  return `The minions may not have all finished running and any remaining minions will return upon completion. To look up the return data for this job later, run the following command:\n\nsalt-run jobs.lookup_jid ${jid}`;
}

/** What stands in for the return of a silent minion. Scripts match its first words. The jid is empty if there is nothing to look up. */
export function noResponse(jid: string): string {
  const headline = 'Minion did not return. [No response]';
  return jid === '' ? headline : `${headline}\n${lookupAdvice(jid)}`;
}
