export * from './acl.ts';
export { type MinionFacts, TargetError } from './base.ts';
export * from './eauth-rules.ts';
export { formatIp, type IpAddress, type IpNetwork, networkContains, parseIp, parseNetwork } from './ip.ts';
export { type Host, hasProperty, hostBits, macToBytes, readHost } from './ip-properties.ts';
export * from './mine-entry.ts';
export { expandCompound, expandNodegroup } from './nodegroups.ts';
export {
  compileTarget,
  isQuickTarget,
  matchWithinLimit,
  TARGET_TYPES,
  type Target,
  type TargetOptions,
} from './target.ts';
export { matchesTopEntry, selectFromTop, type TopOptions } from './top.ts';
