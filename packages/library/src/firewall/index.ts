import type { Subject } from '../subject.ts';
import { iptablesChainStates } from './iptables/chain-states.ts';
import { iptablesFunctions } from './iptables/functions.ts';
import { iptablesRuleStates } from './iptables/rule-states.ts';
import { nftablesChainStates } from './nftables/chain-states.ts';
import { nftablesFunctions } from './nftables/functions.ts';
import { nftablesRuleStates } from './nftables/rule-states.ts';

export const firewallSubject: Subject = {
  functions: [...iptablesFunctions, ...nftablesFunctions],
  states: [...iptablesRuleStates, ...iptablesChainStates, ...nftablesRuleStates, ...nftablesChainStates],
};
