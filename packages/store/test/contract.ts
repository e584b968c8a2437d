import { Dict, dict, Float, repr, Tuple } from '@brine/values';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openStore, type Store } from '../src/index.ts';

export const job = (jid: string) => ({ jid, load: dict({ fun: 'test.ping', jid }), minions: ['a'] });
export const result = (jid: string, minion: string, receivedAt = Date.now()) => ({
  jid,
  minion,
  receivedAt,
  result: dict({ return: minion }),
});
export const entry = (tag: string, at = 1, stream = 's', size = 10) => ({
  stream,
  tag,
  at,
  body: Buffer.alloc(size, 1),
});
export const ALL = { maxEntries: 10_000, maxBytes: Number.POSITIVE_INFINITY };

const AWKWARD = `é\0'"\\{,}\uffff0 NULL`;
const EXACT = dict({ return: new Dict([[80, new Tuple([new Float(1), 2n ** 70n, Buffer.of(0, 255), AWKWARD])]]) });
const range = (count: number) => [...Array(count).keys()];
const tagsIn = async (store: Store, stream = 's') => (await store.log.read(stream, 0, ALL)).map(({ tag }) => tag);

type Open = () => Promise<[Store, Store]>;

/** What every `Store` must do. `fresh` gives the options of an empty one. */
export function storeContract(fresh: () => Dict) {
  /** Two openings of one store, as two processes have. */
  const open: Open = async () => {
    const opts = fresh();
    const stores = await Promise.all([openStore(opts), openStore(opts)]);
    onTestFinished(async () => void (await Promise.all(stores.map((store) => store.close()))));
    return stores;
  };
  describe('jobs and returns', () => jobsAndReturns(open));
  describe('deliveries', () => deliveries(open));
  describe('records', () => records(open));
  describe('the log', () => log(open));
  it('commits what is waiting when it is closed', async () => {
    const opts = fresh();
    const store = await openStore(opts);
    const writes = [store.addJob(job('1')), store.addReturn(result('1', 'a'))];
    await store.close();
    expect(await Promise.all(writes)).toEqual([true, true]);
    const again = await openStore(opts);
    expect(await again.returns('1')).toHaveLength(1);
    await again.close();
  });
}

function jobsAndReturns(open: Open) {
  it('stores each once, for another process to read', async () => {
    const [store, other] = await open();
    const jobs = [store.addJob(job('1')), store.addJob({ ...job('1'), minions: ['z'] })];
    const returns = [store.addReturn(result('1', 'a', 5)), store.addReturn(result('1', 'a', 6))];
    expect(await Promise.all([...jobs, ...returns])).toEqual([true, false, true, false]);
    expect([await other.job('1'), await other.returns('1')]).toEqual([job('1'), [result('1', 'a', 5)]]);
    expect([await other.job('2'), await other.job(AWKWARD), await other.returns(AWKWARD)]).toEqual([
      undefined,
      undefined,
      [],
    ]);
    const before = (await store.job('1')).minions;
    await Promise.all([other.addJobMinions('1', ['x', 'y']), store.addJobMinions('1', ['y', 'z'])]);
    expect((await store.job('1')).minions.toSorted()).toEqual([...before, 'x', 'y', 'z']);
  });

  it('gives each jid and each return to one of two writers, and logs it once', async () => {
    const [one, two] = await open();
    const ids = range(200).map(String);
    const race = async (write: (store: Store, id: string) => Promise<boolean>) => {
      const [first, second] = await Promise.all([
        Promise.all(ids.map((id) => write(one, id))),
        Promise.all(ids.toReversed().map((id) => write(two, id))),
      ]);
      expect(first).toEqual(second.reverse().map((isNew) => !isNew));
    };
    await race((store, id) => store.addJob(job(id)));
    await race((store, id) => store.addReturn(result('0', id), [entry(id)]));
    expect((await tagsIn(one)).sort()).toEqual(ids.toSorted());
    expect(await one.log.bytes()).toBe(2000);
  });

  it('keeps values exactly', async () => {
    const [store] = await open();
    await store.addJob({ jid: '1', load: EXACT, minions: [] });
    await store.addReturn({ ...result('1', `é'"\\{,} NULL`), result: EXACT });
    const [stored, [returned]] = [await store.job('1'), await store.returns('1')];
    expect([repr(stored?.load ?? null), repr(returned.result)]).toEqual([repr(EXACT), repr(EXACT)]);
    expect(returned.minion).toBe(`é'"\\{,} NULL`);
  });

  it('fails a bad write alone, with its entries', async () => {
    const [store] = await open();
    const settled = await Promise.allSettled([
      store.addJob(job('1')),
      store.addReturn(result('no job', 'a'), [entry('bad')]),
      store.addReturn(result('1', 'a'), [entry('good')]),
    ]);
    expect(settled.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect([(await store.returns('1')).length, await tagsIn(store)]).toEqual([1, ['good']]);
  });

  it('lists, pages, picks and counts', async () => {
    const [store] = await open();
    await Promise.all(['2', '3', '1'].map((jid) => store.addJob(job(jid))));
    const failure = { ...result('1', 'B'), result: dict({ return: '', retcode: 1 }) };
    await Promise.all([result('1', 'c'), result('1', 'a'), failure].map((each) => store.addReturn(each)));
    const lists = [await store.jobs(), await store.jobsBefore(undefined, 2), await store.jobsBefore('2', 5)];
    expect(lists.map((jobs) => jobs.map(({ jid }) => jid).join(''))).toEqual(['123', '32', '1']);
    const picks = [await store.returns('1'), await store.returns('1', ['c', 'x', 'a']), await store.returns('1', [])];
    expect(picks.map((returns) => returns.map(({ minion }) => minion).join(''))).toEqual(['Bac', 'ca', '']);
    expect((await store.returnOutcomes('1')).filter(({ failed }) => failed)).toEqual([{ minion: 'B', failed: true }]);
    expect([await store.returnCounts('1'), await store.returnCounts('2')]).toEqual([
      { returned: 3, failed: 1 },
      { returned: 0, failed: 0 },
    ]);
  });

  it('prunes a few records at a time, but no job with a recent return or one that still waits', async () => {
    const [store] = await open();
    const later = Date.now() + 60_000;
    await Promise.all([store.addJob(job('1')), store.addJob(job('2')), store.addJob(job('3'), later + 1)]);
    await Promise.all([...'abcdef'].map((id) => store.addReturn(result('1', id))));
    await store.addReturn(result('2', 'a', later + 1));
    expect(await store.pruneJobs(0, 10)).toBe(0);
    const steps = [];
    do steps.push(await store.pruneJobs(later, 4));
    while (steps.at(-1));
    expect([Math.max(...steps), steps.reduce((a, b) => a + b)]).toEqual([4, 7]);
    expect([(await store.jobs()).map(({ jid }) => jid), await store.returns('1')]).toEqual([['2', '3'], []]);
  });
}

function deliveries(open: Open) {
  it('hands a job out again only if it never arrived, and never after its deadline', async () => {
    const [store, other] = await open();
    await Promise.all([store.addJob(job('2'), 100), store.addJob(job('1'), 100)]);
    const take = async (now: number, ...open: string[]) =>
      (await other.deliveries.take('a', new Set(open), now)).map((load) => load.get('jid')).join('');
    expect([await take(1), await take(2, '1', '2'), await take(3, '1')]).toEqual(['12', '', '2']);
    await store.addReturn(result('1', 'a'));
    expect([await take(4, '2'), await store.deliveries.of('1'), await take(100)]).toEqual(['', [], '']);
    expect(await store.deliveries.of('2')).toEqual([{ minion: 'a', deadline: 100, isTaken: false, isExpired: false }]);
    await store.deliveries.expire('2', 100);
    // The clock has been set back.
    expect([await take(5), await store.deliveries.of('2')]).toMatchObject(['', [{ isExpired: true }]]);
  });

  it('either gives a job or rules it out, when two processes differ on the time', async () => {
    const [store, other] = await open();
    const minions = range(40).map((index) => `m${index + 10}`);
    await store.addJob({ ...job('1'), minions }, 100);
    const takes = minions.map((id) => store.deliveries.take(id, new Set(), 99));
    await other.deliveries.expire('1', 100);
    const given = (await Promise.all(takes)).map((loads) => loads.length === 1);
    expect((await store.deliveries.of('1')).map(({ isTaken, isExpired }) => [isTaken, isExpired])).toEqual(
      given.map((isGiven) => [isGiven, !isGiven]),
    );
  });

  it('cancels what waits for a minion that is gone', async () => {
    const [store] = await open();
    await store.addJob({ ...job('1'), minions: ['a', 'b', 'c'] }, 100);
    await Promise.all([store.deliveries.cancel((id) => id === 'a'), store.removeMinion('b')]);
    expect((await store.deliveries.of('1')).map(({ minion }) => minion)).toEqual(['c']);
  });
}

function records(open: Open) {
  const blank = { id: 'a', keyFingerprint: 'k', protocol: 2, grains: undefined, pillar: undefined, mine: undefined };

  it('keeps minions, and applies writes in order', async () => {
    const [store, other] = await open();
    const many = range(1001).map((index) => ({ ...blank, id: `m${index}`, mine: dict({ index }) }));
    await Promise.all([
      ...many.map((each) => store.saveMinion(each)),
      store.saveMinion(blank),
      store.removeMinion('a'),
      store.removeMinion('b'),
      store.saveMinion({ ...blank, id: 'b', grains: EXACT, pillar: new Dict() }),
    ]);
    expect((await other.minions()).map(({ id }) => id)).toEqual(['b', ...many.map(({ id }) => id).sort()]);
    expect(await other.minions(['m7', 'a', 'b'])).toEqual([
      { ...blank, id: 'b', grains: EXACT, pillar: new Dict() },
      many[7],
    ]);
  });

  it("merges two processes' fields of one minion, but keeps nothing from another key", async () => {
    const [store, other] = await open();
    const [grains, mine] = [dict({ os: 'Debian' }), dict({ ip: 1 })];
    await Promise.all([
      store.saveMinion({ ...blank, grains }, ['grains']),
      other.saveMinion({ ...blank, mine }, ['mine']),
    ]);
    await store.saveMinion({ ...blank, protocol: 3 }, ['protocol']);
    expect(await store.minions()).toEqual([{ ...blank, protocol: 3, grains, mine }]);
    await store.saveMinion({ ...blank, keyFingerprint: 'new', mine }, ['mine']);
    expect(await store.minions()).toEqual([{ ...blank, keyFingerprint: 'new', mine }]);
  });

  it('keeps a token until it expires or is removed', async () => {
    const [store, other] = await open();
    await store.addToken('old', Date.now() - 1, EXACT);
    expect(await other.token('old')).toBeUndefined();
    await store.addToken('new', Date.now() + 60_000.5, EXACT);
    expect(await other.token('new')).toEqual(EXACT);
    await other.removeToken('new');
    expect(await store.token('new')).toBeUndefined();
  });

  it('keeps documents by kind and key, and applies writes in order', async () => {
    const [{ documents }, other] = await open();
    await Promise.all([
      documents.put('k', 'a', 1),
      documents.put('k', 'a', { text: AWKWARD }),
      documents.put('k', 'gone', 1),
      documents.remove('k', 'gone'),
      documents.put('k', 'B', null),
      documents.put('other', '', [2]),
    ]);
    expect([...(await other.documents.all('k'))]).toEqual([
      ['B', null],
      ['a', { text: AWKWARD }],
    ]);
    expect([await other.documents.get('other', ''), await other.documents.get('k', 'gone')]).toEqual([[2], undefined]);
  });
}

function log(open: Open) {
  it('reads a stream in order, within limits', async () => {
    const [{ log }] = await open();
    await log.append([entry('a', 5), entry('x', 6, 't'), entry('é"\\', 7), entry('c', 8, 's', 0)]);
    const [a, b, c] = await log.read('s', 0, ALL);
    expect([a, b, c]).toMatchObject([entry('a', 5), entry('é"\\', 7), entry('c', 8, 's', 0)]);
    const limits = [{ maxEntries: 1 }, { maxBytes: 10 }, { maxBytes: 11 }];
    const reads = await Promise.all(limits.map((limit) => log.read('s', 0, { ...ALL, ...limit })));
    expect(reads).toEqual([[a], [a], [a, b]]);
    expect([await log.backlog('s', a.seq), await log.backlog('s', c.seq)]).toEqual([{ count: 2, at: 7 }, undefined]);
  });

  it('shows a reader every entry of two writers, each in its order', async () => {
    const [one, two] = await open();
    const write = async (store: Store, name: string) => {
      for (const index of range(40))
        await store.log.append(range(1 + (index % 3)).map((n) => entry(`${name} ${index} ${n}`)));
    };
    let isWriting = true;
    const writing = Promise.all([write(one, 'one'), write(two, 'two')]).finally(() => (isWriting = false));
    const seen = [];
    for (let isLast = false; !isLast; await new Promise(setImmediate)) {
      isLast = !isWriting;
      seen.push(...(await one.log.read('s', seen.at(-1)?.seq ?? 0, ALL)));
    }
    await writing;
    expect(seen).toHaveLength(158);
    const indexes = seen.flatMap(({ tag }) => (tag.startsWith('two') ? [Number(tag.split(' ')[1])] : []));
    expect(indexes).toEqual(indexes.toSorted((a, b) => a - b));
  });

  it('starts a follower at the end, never moves it back, and trims what all have passed', async () => {
    const [store, other] = await open();
    const { log } = store;
    await log.append([entry('before')]);
    const start = await log.follow('s', 'slow');
    await Promise.all([log.follow('s', 'quick'), log.follow('empty', 'idle')]);
    await log.append([entry('a'), entry('b'), entry('unfollowed', 1, 't')]);
    const [a, b] = await log.read('s', start, ALL);
    for (const { seq } of [b, a]) await log.advance({ stream: 's', follower: 'quick', seq });
    await log.advance({ stream: 's', follower: 'slow', seq: a.seq });
    await log.forgetEmptyStreams();
    expect(await other.log.follow('s', 'slow')).toBe(a.seq);
    expect(await other.log.cursors()).toEqual([
      { stream: 's', follower: 'quick', seq: b.seq },
      { stream: 's', follower: 'slow', seq: a.seq },
    ]);
    expect([await log.trim(1), await log.trim(9), await tagsIn(store)]).toEqual([1, 1, ['b']]);
    expect([await log.unfollow('s', 'slow'), await log.trim(9), await log.bytes()]).toEqual([1, 1, 10]);
  });

  it('evicts by age and by size, oldest first, and uses no number twice', async () => {
    const [store] = await open();
    await store.log.append([entry('a', 1), entry('b', 9), entry('c', 1), entry('d', 9), entry('e', 9)]);
    const last = await store.log.follow('s', 'f');
    const evict = async (before: number, maxBytes: number, limit = 9) =>
      (await store.log.evict({ before, maxBytes }, limit)).map(({ tag }) => tag).join('');
    expect([await evict(-Infinity, Infinity), await evict(5, Infinity), await evict(0, 25)]).toEqual(['', 'a', 'bc']);
    expect([await evict(Infinity, 0, 1), await evict(Infinity, 0), await store.log.bytes()]).toEqual(['d', 'e', 0]);
    await store.log.append([entry('f')]);
    expect(await store.log.read('s', last, ALL)).toMatchObject([{ tag: 'f' }]);
  });
}
