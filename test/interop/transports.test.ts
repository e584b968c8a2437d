import { describe } from 'vitest';
import type { Flavour } from '../support/fleet.ts';
import { fleetScenario, type Wire } from '../support/mixed-fleet.ts';

const WIRES: Record<string, Wire> = {
  tcp: { transport: 'tcp' },
  'tcp with TLS and IPv6': { transport: 'tcp', tls: true, ipv6: true },
  'ZeroMQ with IPv6': { ipv6: true },
};

/** Its master cannot bind the publish port to an IPv6 address under `tcp`. */
const { 'tcp with TLS and IPv6': _, ...WIRES_OF_3008 }: Record<string, Wire> = {
  ...WIRES,
  'tcp with TLS': { transport: 'tcp', tls: true },
};

/** Every test of the scenario, in each direction. ALL_TRANSPORTS=1 runs every wire under every master. */
const USUAL = ['brine: tcp with TLS and IPv6', '3006: tcp'];

for (const master of ['brine', '3008', '3006'] as const) {
  const minions: Flavour[] = master === 'brine' ? ['3006', 'brine', '3008'] : ['brine', 'brine'];
  for (const [name, wire] of Object.entries(master === '3008' ? WIRES_OF_3008 : WIRES)) {
    if (!process.env.ALL_TRANSPORTS && !USUAL.includes(`${master}: ${name}`)) continue;
    describe(`a ${master} master over ${name}`, () =>
      fleetScenario(master, minions, master === 'brine' ? {} : { loop_interval: 1 }, wire));
  }
}
