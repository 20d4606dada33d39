import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { parseJson } from '../json/lossless.ts';
import { isObject, type JsonObject } from '../json/value.ts';
import type { Connection } from './connection.ts';
import { ApiError, NetworkError, networkError } from './errors.ts';
import { Transport, type Observer, type Request } from './transport.ts';

const MAX_IN_FLIGHT = 8;
const MAX_ATTEMPTS = 4;
const MAX_THROTTLED_ATTEMPTS = 10;
const LONGEST_PAUSE_SECONDS = 10;

/** Raw JSON to and from the API server. Typed clients drop unknown fields, which is the very bug we look for. */
export class Client {
  readonly transport: Transport;
  #inFlight = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(
    readonly connection: Connection,
    observer: Observer = {},
  ) {
    this.transport = new Transport(connection, observer);
  }

  /** By the server's clock, which stamped the objects. */
  now(): number {
    return Date.now() + this.transport.clockOffsetMs;
  }

  /** A read is retried within bounds. A write is repeated only when the server says that it did not take it. */
  async send(request: Request): Promise<JsonObject> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#inTurn(async () => this.readReply(await this.transport.open(request)));
      } catch (error) {
        const pause = pauseBeforeRetry(error, request, attempt);
        if (pause === undefined) throw error;
        await sleep(pause);
      }
    }
  }

  async readReply(response: IncomingMessage): Promise<JsonObject> {
    const text = await readText(response).catch((error: unknown) => {
      throw networkError(error, this.connection);
    });
    const status = response.statusCode ?? 0;
    const body = parseObject(text);
    if (status < 300 && body) return body;
    const retryAfter = Number(response.headers['retry-after']);
    throw new ApiError(status, body ?? null, retryAfter >= 0 ? retryAfter : undefined);
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  async #inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    if (this.#inFlight < MAX_IN_FLIGHT) this.#inFlight++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#inFlight--;
    }
  }
}

async function readText(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of response as AsyncIterable<Buffer>) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  const zipped = response.headers['content-encoding'] === 'gzip';
  return (zipped ? await promisify(gunzip)(bytes, { chunkSize: 1 << 20 }) : bytes).toString();
}

export function parseObject(text: string): JsonObject | undefined {
  try {
    const value = parseJson(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function pauseBeforeRetry(error: unknown, { method = 'GET' }: Request, attempt: number): number | undefined {
  const backOff = attempt < MAX_ATTEMPTS ? 100 * 3 ** (attempt - 1) : undefined;
  if (error instanceof NetworkError) return error.transient && method === 'GET' ? backOff : undefined;
  // A dead conversion webhook stays dead, and another version may list at once.
  if (!(error instanceof ApiError) || error.message.includes('conversion webhook')) return undefined;
  if (error.status !== 429 && (error.status < 500 || method !== 'GET')) return undefined;
  if (error.retryAfterSeconds === undefined) return backOff;
  return attempt < MAX_THROTTLED_ATTEMPTS ? Math.min(error.retryAfterSeconds, LONGEST_PAUSE_SECONDS) * 1000 : undefined;
}
