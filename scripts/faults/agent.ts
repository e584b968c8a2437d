import { socketLink } from '@brine/client';
import { loadMasterConfig } from '@brine/config';
import { errorMessage } from '@brine/host';
import { type Dict, pack, unpack } from '@brine/values';

// The far end of door.ts. Loads and replies are msgpack, in base64.

export type Question = { id: number; load: string };
export type Answer = { id: number; reply: string } | { id: number; error: string };

const link = socketLink(loadMasterConfig({ configDir: process.argv[2] }).opts);

process.on('message', async ({ id, load }: Question) => {
  const answer: Answer = await link.request(unpack(Buffer.from(load, 'base64')) as Dict).then(
    (reply) => ({ id, reply: Buffer.from(pack(reply)).toString('base64') }),
    (error) => ({ id, error: errorMessage(error) }),
  );
  process.send?.(answer);
});
