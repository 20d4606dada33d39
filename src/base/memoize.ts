/** Caches a pure function of one object for as long as that object lives. */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new WeakMap<Key, Value>();
  return (key) => {
    const known = cache.get(key);
    if (known !== undefined || cache.has(key)) return known as Value;
    const value = compute(key);
    cache.set(key, value);
    return value;
  };
}

/** The map's value for a key, which is computed the first time. */
export function cached<Key, Value>(cache: Map<Key, Value>, key: Key, compute: () => Value): Value {
  const known = cache.get(key);
  if (known !== undefined || cache.has(key)) return known as Value;
  const value = compute();
  cache.set(key, value);
  return value;
}

const MAX_REMEMBERED = { texts: 10_000, length: 200 };

/** Caches a pure function for the short texts that come again and again, such as the keys of a job's pods. */
export function memoizeText<Value>(compute: (text: string) => Value): (text: string) => Value {
  const cache = new Map<string, Value>();
  return (text) => {
    if (text.length > MAX_REMEMBERED.length) return compute(text);
    if (cache.size > MAX_REMEMBERED.texts) cache.clear();
    return cached(cache, text, () => compute(text));
  };
}

/** Caches only the values that were computed last, for those too large to keep. The very last stays, whatever its size. */
export function memoizeRecent<Key, Value>(
  maxSize: number,
  sizeOf: (key: Key) => number = () => 1,
): (key: Key, compute: () => Value) => Value {
  const cache = new Map<Key, Value>();
  let size = 0;
  return (key, compute) => {
    if (cache.has(key)) return cache.get(key) as Value;
    for (const old of cache.keys()) {
      if (size + sizeOf(key) <= maxSize) break;
      size -= sizeOf(old);
      cache.delete(old);
    }
    const value = cached(cache, key, compute);
    size += sizeOf(key);
    return value;
  };
}
