import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/core/json.ts';
import { openStore } from '../../src/store/open.ts';

const soon = () => Date.now() + 60_000;
const past = () => Date.now() - 1;
const AWKWARD = "a\0b \ud83e 账单 '; DROP TABLE tare_entries; -- $1 ?";

async function collect(lines) {
  const all = [];
  for await (const line of lines) all.push(line);
  return all;
}

/** What every store must do. `newLocation` gives an empty database; `execute` runs SQL on it from outside. */
export function storeContract(newLocation, execute) {
  async function stores(count = 1) {
    const location = await newLocation();
    const opened = Array.from({ length: count }, () => openStore(location));
    onTestFinished(() => Promise.all(opened.map((store) => store.close())));
    return Object.assign(opened, { location });
  }

  test('any key and value comes back as it went in', async () => {
    const [store] = await stores();
    const json = `{"id":8123456789012345679,"text":${JSON.stringify(AWKWARD)}}`;
    await store.commit([
      { space: 'a', key: AWKWARD, value: parseJson(json) },
      { space: 'a', key: 'null', value: null },
    ]);
    expect(stringifyJson((await store.get('a', AWKWARD)).value)).toBe(json);
    expect((await store.list('a')).map(({ key }) => key)).toEqual([AWKWARD, 'null']);
    expect(await store.get('b', AWKWARD)).toBeUndefined();
  });

  test('a write at a stale version fails, even after the key was removed and made again', async () => {
    const [store] = await stores();
    const at = { space: 'a', key: 'k' };
    await store.commit([{ ...at, value: 1 }]);
    const { version } = await store.get('a', 'k');
    expect(await store.commit([{ ...at, expect: { version } }])).toBeUndefined();
    await store.commit([{ ...at, value: 1, expect: 'absent' }]);
    const stale = { ...at, value: 2, expect: { version } };
    expect(await store.commit([stale])).toBe(stale);
    expect((await store.get('a', 'k')).value).toBe(1);
  });

  test('a commit is all or nothing', async () => {
    const [store] = await stores();
    await store.commit([{ space: 'a', key: 'taken', value: 1 }]);
    for (const value of [2, undefined]) {
      const clash = { space: 'a', key: 'taken', value, expect: 'absent' };
      expect(await store.commit([{ space: 'a', key: 'first', value: 1 }, clash])).toBe(clash);
    }
    expect((await store.list('a')).map(({ key, value }) => [key, value])).toEqual([['taken', 1]]);
  });

  test('an expired entry is absent', async () => {
    const [store] = await stores();
    await store.commit([{ space: 'a', key: 'k', value: 1, expiresAt: past() }]);
    expect([await store.get('a', 'k'), await store.list('a')]).toEqual([undefined, []]);
    expect(await store.commit([{ space: 'a', key: 'k', value: 2, expect: 'absent' }])).toBeUndefined();
  });

  test('stores that open together migrate once, and one of their racing claims wins', async () => {
    const all = await stores(4);
    const claims = (i) =>
      (i % 2 ? ['x', 'y'] : ['y', 'x']).map((key) => ({ space: 'a', key, value: i, expect: 'absent' }));
    const failed = await Promise.all(Array.from({ length: 100 }, (_, i) => all[i % 4].commit(claims(i))));
    expect(failed.filter((change) => !change)).toHaveLength(1);
  });

  test('a counter counts each increment, and starts again after it expires', async () => {
    const all = await stores(2);
    const counts = await Promise.all(Array.from({ length: 20 }, (_, i) => all[i % 2].increment('k', soon())));
    expect(new Set(counts).size).toBe(20);
    await all[0].increment('old', past());
    expect(await all[0].increment('old', soon())).toBe(1);
  });

  test('documents expire by age, and by total size from the oldest', async () => {
    const [store] = await stores();
    const put = (id, text, expiresAt = soon()) => store.putDocument({ id, owner: 'ann', text, expiresAt }, 2500);
    await put('stale', 'x', past());
    await put('awkward', AWKWARD);
    expect(await store.getDocument('awkward')).toMatchObject({ owner: 'ann', text: AWKWARD });
    for (const id of ['c', 'b', 'a']) await put(id, 'x'.repeat(1000));
    const kept = async (...ids) => Promise.all(ids.map(async (id) => Boolean(await store.getDocument(id))));
    expect(await kept('stale', 'c', 'b', 'a')).toEqual([false, false, true, true]);
    await put('huge', 'x'.repeat(9000));
    expect(await kept('a', 'huge')).toEqual([false, true]);
  });

  test('the log reads in order across pages, takes an id once, and is trimmed by a sweep', async () => {
    const [store] = await stores();
    const lines = Array.from({ length: 2100 }, (_, i) => ({
      id: randomUUID(),
      at: 1000 + (i >> 1),
      line: `${i >> 1}`,
    }));
    await Promise.all([...lines, lines[0]].map((line) => store.appendLog(line)));
    expect(await collect(store.readLog())).toEqual(lines.map(({ line }) => line));
    expect(await collect(store.readLog(2049))).toEqual(['1049', '1049']);
    await store.sweep(2048);
    expect(await collect(store.readLog())).toHaveLength(4);
  });

  test('a newer schema is refused and left as it was', async () => {
    const all = await stores(3);
    await all[0].commit([{ space: 'a', key: 'k', value: 1 }]);
    await execute(all.location, 'INSERT INTO tare_schema VALUES (99)');
    await expect(all[1].get('a', 'k')).rejects.toMatchObject({
      code: 'store-failed',
      message: expect.stringMatching(/version 99.*upgrade tare/),
    });
    await execute(all.location, 'DELETE FROM tare_schema WHERE version = 99');
    expect((await all[1].get('a', 'k')).value).toBe(1);
  });
}
