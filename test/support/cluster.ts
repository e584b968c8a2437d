import { join } from 'node:path';
import { generateKeyPair } from '@brine/crypto';
import type { Fields } from '@brine/values';
import { Fleet } from './fleet.ts';

/** Masters on loopback that share a database and a key pair. Each is a `Fleet` of its own, with the first one's trees. */
export class TestCluster {
  readonly members: Fleet[] = [];
  readonly keyPair = generateKeyPair(2048);
  private readonly config: Fields;

  /** `config` needs `store_url`. */
  constructor(config: Fields) {
    this.config = { cluster_id: 'test', ...config };
  }

  /** Configures a master, and does not start it. */
  async configure(id: string, config: Fields = {}) {
    const member = await Fleet.create();
    this.members.push(member);
    const tree = (name: string) => ({ base: [join(this.members[0]?.root ?? '', name)] });
    member.configureMaster({ id, file_roots: tree('states'), pillar_roots: tree('pillar'), ...this.config, ...config });
    member.write('master/pki/master.pem', this.keyPair.privatePem);
    return member;
  }

  async start(id: string, config?: Fields) {
    const member = await this.configure(id, config);
    await member.startMaster();
    return member;
  }

  async close() {
    await Promise.all(this.members.map((member) => member.close()));
  }
}
