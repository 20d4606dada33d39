import { setMaxListeners } from 'node:events';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createGunzip, gunzip, gunzipSync } from 'node:zlib';
import pLimit from 'p-limit';
import { parseObject } from '../base/json/lossless.ts';
import type { JsonObject } from '../base/json/value.ts';
import type { Connection } from './connection.ts';
import { ApiError, NetworkError, networkError } from './errors.ts';
import type { Reply } from './http2.ts';
import { pagesOf } from './long-list.ts';
import { Transport, type Observer, type Request } from './transport.ts';

/** On a shared connection there is room for a list of every kind at once. Any other request needs a connection. */
const MAX_IN_FLIGHT = { multiplexed: 64, alone: 16 };
const MAX_ATTEMPTS = 4;
const MAX_THROTTLED_ATTEMPTS = 10;
const MAX_RETRY_AFTER_SECONDS = 10;
/** Handing less than this to another thread costs more than unpacking it. */
const SMALL_BYTES = 32_000;
const ZLIB_OPTIONS = { chunkSize: 1 << 20 };

export interface CachedReply {
  etag: string;
  text: string;
}

/** A reply is used only after the server has said that its ETag is still current, so none is ever stale. */
export interface ReplyCache {
  read(url: string): CachedReply | undefined;
  write(url: string, reply: CachedReply): void;
}

/** Raw JSON to and from the API server. Typed clients drop unknown fields, which is the very bug we look for. */
export class Client {
  readonly transport: Transport;
  readonly #closing = new AbortController();
  readonly #multiplexed = pLimit(MAX_IN_FLIGHT.multiplexed);
  readonly #alone = pLimit(MAX_IN_FLIGHT.alone);

  constructor(
    readonly connection: Connection,
    observer: Observer = {},
    private readonly cache?: ReplyCache,
  ) {
    setMaxListeners(0, this.#closing.signal);
    this.transport = new Transport(connection, observer);
  }

  /** By the server's clock, which stamped the objects. */
  now(): number {
    return Date.now() + this.transport.clockOffsetMs;
  }

  /** `prepare` gets the text of a good reply, and gives what is to be parsed. */
  send(request: Request, prepare?: (text: string) => Promise<string>): Promise<JsonObject> {
    return this.#exchange(request, async (response) => {
      const text = await this.#readText(response);
      return bodyOf(response, prepare && response.statusCode === 200 ? await prepare(text) : text);
    });
  }

  /** For a reply that is not JSON, such as a container's log. */
  sendForStream<Body>(request: Request, read: (response: Reply) => Promise<Body>): Promise<Body> {
    return this.#exchange(request, async (response) => {
      if ((response.statusCode ?? 0) >= 300) await this.readReply(response);
      return read(response).catch((error: unknown) => {
        throw networkError(error, this.connection);
      });
    });
  }

  /** For a list without a limit. `take` gets it as pages, and starts over if the read is retried. */
  sendForPages<Body>(
    request: Request,
    prepare: (text: string) => string,
    take: (pages: AsyncIterable<JsonObject>) => Promise<Body>,
  ): Promise<Body> {
    async function* parse(response: Reply): AsyncGenerator<JsonObject> {
      const bytes = isZipped(response) ? pipeline(response, createGunzip(ZLIB_OPTIONS), () => undefined) : response;
      for await (const text of pagesOf(bytes)) yield bodyOf(response, prepare(text));
    }
    return this.sendForStream(request, (response) => take(parse(response)));
  }

  /** For a reply that stays open for long. It is retried as any read is, but takes none of the places in flight. */
  openStream(request: Request): Promise<Reply> {
    const accept = async (response: Reply): Promise<Reply> => {
      if ((response.statusCode ?? 0) >= 300) await this.readReply(response);
      return response;
    };
    return this.#exchange({ ...request, isLongLived: true }, accept);
  }

  /** For what describes the API itself, which is large, the same for every user, and seldom changes. */
  sendCached(request: Pick<Request, 'path' | 'accept'>): Promise<JsonObject> {
    const url = this.#urlOf(request.path);
    const known = this.cache?.read(url);
    return this.#exchange({ ...request, etag: known?.etag }, async (response) => {
      const text = await this.#readText(response);
      const unchanged = known && response.statusCode === 304 && parseObject(known.text);
      if (unchanged) return unchanged;
      const body = bodyOf(response, text);
      if (response.headers.etag) this.cache?.write(url, { etag: response.headers.etag, text });
      return body;
    });
  }

  /** What `sendCached` got last time. It may be out of date. */
  lastReply(path: string): JsonObject | undefined {
    const known = this.cache?.read(this.#urlOf(path));
    return known && parseObject(known.text);
  }

  async readReply(response: Reply): Promise<JsonObject> {
    return bodyOf(response, await this.#readText(response));
  }

  /** Requests in flight fail, and are not retried. */
  close(): Promise<void> {
    this.#closing.abort();
    return this.transport.close();
  }

  /** A read is retried within bounds. A write is retried only after a 429, which the server has not applied. */
  async #exchange<Body>(request: Request, read: (response: Reply) => Promise<Body>): Promise<Body> {
    const { signal } = this.#closing;
    const requireOpen = (): void => {
      if (signal.aborted) throw new NetworkError('the connection has been closed', [], false);
    };
    const send = async (): Promise<Body> => {
      requireOpen();
      return read(await this.transport.open(request));
    };
    for (let attempt = 1; ; attempt++) {
      try {
        if (request.isLongLived) return await send();
        requireOpen();
        return await ((await this.transport.isMultiplexed(request)) ? this.#multiplexed : this.#alone)(send);
      } catch (error) {
        const pause = pauseBeforeRetry(error, request, attempt);
        if (pause === undefined) throw error;
        await sleep(pause, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  #urlOf(path: string): string {
    const { origin, pathname } = this.connection.server;
    return origin + pathname + path;
  }

  #readText(response: Reply): Promise<string> {
    return readText(response).catch((error: unknown) => {
      throw networkError(error, this.connection);
    });
  }
}

const isZipped = ({ headers }: Reply): boolean => headers['content-encoding'] === 'gzip';

async function readText(response: Reply): Promise<string> {
  const bytes = Buffer.concat((await response.toArray()) as Buffer[]);
  if (!isZipped(response)) return bytes.toString();
  return (bytes.length < SMALL_BYTES ? gunzipSync(bytes) : await promisify(gunzip)(bytes, ZLIB_OPTIONS)).toString();
}

function bodyOf({ statusCode = 0, headers }: Reply, text: string): JsonObject {
  const body = parseObject(text);
  if (statusCode < 300 && body) return body;
  // A proxy that loses the server mid-reply may end its own reply as if all were well.
  if (statusCode < 300 && text.startsWith('{')) throw new NetworkError('the reply was cut short', ['Try again.'], true);
  const retryAfter = Number(headers['retry-after']);
  throw new ApiError(statusCode, body ?? null, retryAfter >= 0 ? retryAfter : undefined);
}

function pauseBeforeRetry(error: unknown, { method = 'GET' }: Request, attempt: number): number | undefined {
  const backOff = attempt < MAX_ATTEMPTS ? 100 * 3 ** (attempt - 1) : undefined;
  if (error instanceof NetworkError) return error.transient && method === 'GET' ? backOff : undefined;
  // A dead conversion webhook stays dead, and another version may list at once.
  if (!(error instanceof ApiError) || error.message.includes('conversion webhook')) return undefined;
  if (error.status !== 429 && (error.status < 500 || method !== 'GET')) return undefined;
  // A 504 has taken the server's whole minute.
  if (error.retryAfterSeconds === undefined) return error.status === 504 ? undefined : backOff;
  return attempt < MAX_THROTTLED_ATTEMPTS
    ? Math.min(error.retryAfterSeconds, MAX_RETRY_AFTER_SECONDS) * 1000
    : undefined;
}
