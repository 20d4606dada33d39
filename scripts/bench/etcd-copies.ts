// Through the API, a pod and its status cost two writes of some milliseconds. Copying stored bytes is many times quicker.
import { inParallel, range } from './load.ts';

/** etcd allows 128 operations and 1.5 MB. */
const PER_REQUEST = 64;

const encode = (text) => Buffer.from(text, 'latin1').toString('base64');
const decode = (base64) => Buffer.from(base64, 'base64').toString('latin1');

async function call({ etcd }, method, body) {
  const response = await fetch(`${etcd}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`etcd refused a ${method}: ${await response.text()}`);
  return response.json();
}

/** What the API server has stored under a prefix such as `pods`, with a character for each byte. */
export async function readStored(plane, prefix) {
  const stored = [];
  for (let from = `/registry/${prefix}/`; ; from = `${stored.at(-1).key}\0`) {
    const bounds = { key: encode(from), range_end: encode(`/registry/${prefix}0`), limit: PER_REQUEST };
    const { kvs, more } = await call(plane, 'range', bounds);
    stored.push(...kvs.map(({ key, value }) => ({ key: decode(key), value: decode(value) })));
    if (!more) return stored;
  }
}

/** `rewrite` must keep every length, as protobuf has them written down. */
export async function storeCopies(plane, stored, rewrite) {
  await inParallel(range(0, Math.ceil(stored.length / PER_REQUEST)), (batch) => {
    const success = stored.slice(batch * PER_REQUEST, (batch + 1) * PER_REQUEST).map(({ key, value }) => ({
      request_put: { key: encode(rewrite(key)), value: encode(rewrite(value)) },
    }));
    return call(plane, 'txn', { success });
  });
}
