import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { pagesOf } from '../../src/cluster/long-list.ts';
import { SharedReads } from '../../src/cluster/shared-reads.ts';

function pagesFrom(text, chunkBytes, pageBytes) {
  const bytes = Buffer.from(text);
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, index) =>
    bytes.subarray(index * chunkBytes, (index + 1) * chunkBytes),
  );
  return Readable.from(pagesOf(Readable.from(chunks), pageBytes)).toArray();
}

describe('a list in one reply', () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\,[]{}a訓😀') });
  const items = fc.array(fc.record({ note: text, parts: fc.array(fc.record({ text })) }));
  const size = fc.integer({ min: 1, max: 200 });

  test('keeps its items and metadata, wherever it is cut', () =>
    fc.assert(
      fc.asyncProperty(items, size, size, fc.boolean(), async (all, chunkBytes, pageBytes, isCustom) => {
        const metadata = { continue: '', resourceVersion: '7' };
        const list = isCustom ? { items: all, metadata } : { metadata, items: all };
        const pages = (await pagesFrom(JSON.stringify(list), chunkBytes, pageBytes)).map((page) => JSON.parse(page));
        expect([pages.flatMap((page) => page.items), pages.at(-1).metadata]).toEqual([all, metadata]);
      }),
    ));

  test('is never held whole, and does not pass for complete when cut short', async () => {
    const pages = await pagesFrom(`{"items":[${'{"a":1},'.repeat(1000)}`, 50, 100);
    expect(Math.max(...pages.map(({ length }) => length))).toBeLessThan(200);
    expect(() => JSON.parse(pages.at(-1))).toThrow(SyntaxError);
  });
});

test('a read is shared by those who asked before it began, and by nobody later', async () => {
  const shared = new SharedReads();
  const begun = [];
  const read = (key) => shared.read([key], () => new Promise((resolve, reject) => begun.push({ resolve, reject })));
  const early = Promise.allSettled([read('pods'), read('pods')]);
  while (begun.length < 1) await setImmediate();
  const late = Promise.all([read('pods'), read('pods')]);
  begun[0].reject('old');
  while (begun.length < 2) await setImmediate();
  begun[1].resolve('new');
  expect([(await early).map(({ reason }) => reason), await late, begun.length]).toEqual([
    ['old', 'old'],
    ['new', 'new'],
    2,
  ]);
});
