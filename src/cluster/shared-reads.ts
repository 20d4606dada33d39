import { setImmediate } from 'node:timers/promises';

interface Queue {
  /** Has not begun, so anyone may still join it. */
  next?: Promise<unknown>;
  ended?: Promise<void>;
}

/**
 * Those who ask for the same thing at about the same time get one read. It is no cache: every read begins after the
 * last of its readers has asked, and so shows all that any of them has written.
 */
export class SharedReads {
  readonly #queues = new Map<string, Queue>();

  /** `key` must name all that `load` depends on. The value is shared, and must not be changed. */
  read<Value>(key: readonly unknown[], load: () => Promise<Value>): Promise<Value> {
    const name = JSON.stringify(key);
    const earlier = this.#queues.get(name);
    if (earlier?.next) return earlier.next as Promise<Value>;
    const queue: Queue = {};
    const begin = async (): Promise<Value> => {
      await earlier?.ended;
      await setImmediate();
      queue.next = undefined;
      return load();
    };
    const forget = (): void => {
      if (this.#queues.get(name) === queue) this.#queues.delete(name);
    };
    const next = begin();
    Object.assign(queue, { next, ended: next.then(forget, forget) });
    this.#queues.set(name, queue);
    return next;
  }
}
