import { request as httpRequest, validateHeaderValue, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { finished } from 'node:stream';
import { stringifyJson } from '../base/json/lossless.ts';
import { cached } from '../base/memoize.ts';
import { openPool, type Pool } from './agent.ts';
import type { Connection } from './connection.ts';
import { CredentialSource, impersonationHeaders, type Credentials } from './credentials.ts';
import { networkError, timeoutError, unauthorizedError } from './errors.ts';
import type { Reply, SharedConnection } from './http2.ts';
import { bareHost } from './proxy.ts';

export interface Request {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  accept?: string;
  contentType?: string;
  body?: unknown;
  /** For a watch or a log, which has no deadline and may be silent for this long. */
  idleMs?: number;
  signal?: AbortSignal;
  /** It may stay open or unread for long, and so gets a connection of its own. */
  isLongLived?: boolean;
  /** The server's warnings are about a probe of ours, not about anything the user did. */
  quiet?: boolean;
  /** Of the reply that we already have. */
  etag?: string;
}

export interface Observer {
  /** A Warning header of the server. */
  warning?: (text: string) => void;
  /** One line for each request, without headers or bodies. */
  trace?: (line: string) => void;
}

// kubectl waits for ever by default. The API server itself gives up on a request after a minute, and says so.
const DEFAULT_IDLE_MS = 70_000;
// As client-go's dialer.
const DEFAULT_CONNECT_MS = 30_000;

interface Message {
  path: string;
  headers: OutgoingHttpHeaders;
  body: Buffer | undefined;
  limitMs: number;
  /** Whether the limit is on silence, or on the whole exchange. */
  limitsSilence: boolean;
}

/** Sends one authenticated request. */
export class Transport {
  readonly credentials: CredentialSource;
  /** How far the server's clock is ahead of ours. */
  clockOffsetMs = 0;
  readonly #pools = new Map<Credentials['certificate'], Promise<Pool>>();

  constructor(
    readonly connection: Connection,
    readonly observer: Observer,
  ) {
    this.credentials = new CredentialSource(connection);
  }

  async open(request: Request): Promise<Reply> {
    for (let refreshed = false; ; refreshed = true) {
      const credentials = await this.credentials.get();
      const response = await this.#send(request, credentials).catch((error: unknown) => {
        throw networkError(error, this.connection);
      });
      if (response.statusCode !== 401) return response;
      response.resume();
      if (refreshed || !this.credentials.usesPlugin) throw unauthorizedError(this.connection);
      this.credentials.discard(credentials);
    }
  }

  /** Whether the request would need no connection of its own. It may connect to find out. */
  async isMultiplexed(request: Request): Promise<boolean> {
    const credentials = await this.credentials.get();
    try {
      return !!(await this.#sharedFor(request, await this.#poolFor(credentials)));
    } catch (error) {
      throw networkError(error, this.connection);
    }
  }

  async close(): Promise<void> {
    for (const pool of await Promise.allSettled(this.#pools.values())) {
      if (pool.status === 'rejected') continue;
      pool.value.options.agent.destroy();
      pool.value.multiplexer?.destroy();
    }
  }

  #poolFor({ certificate }: Credentials): Promise<Pool> {
    return cached(this.#pools, certificate, () => openPool(this.connection, certificate));
  }

  /** A server may end a shared connection at any time. A read is then sent again, which a write must not be. */
  async #sharedFor({ method = 'GET', isLongLived }: Request, pool: Pool): Promise<SharedConnection | undefined> {
    if (method !== 'GET' || isLongLived) return undefined;
    return pool.multiplexer?.get(this.connection.timeoutMs ?? DEFAULT_CONNECT_MS);
  }

  async #send(request: Request, credentials: Credentials): Promise<Reply> {
    const message = this.#messageOf(request, credentials);
    const pool = await this.#poolFor(credentials);
    const shared = await this.#sharedFor(request, pool);
    const started = Date.now();
    const reply = await (shared ? this.#sendShared(request, message, shared) : this.#sendAlone(request, message, pool));
    const url = this.connection.server.origin + message.path;
    this.observer.trace?.(`${request.method ?? 'GET'} ${url} ${reply.statusCode ?? 0} in ${Date.now() - started} ms`);
    if (!request.quiet) this.#notice(reply);
    return reply;
  }

  #messageOf(request: Request, { authorization }: Credentials): Message {
    const { server, user, compress, timeoutMs } = this.connection;
    const query = Object.entries(request.query ?? {}).filter((pair): pair is [string, string] => !!pair[1]);
    const search = query.length > 0 ? `?${new URLSearchParams(query).toString()}` : '';
    const body = request.body === undefined ? undefined : Buffer.from(stringifyJson(request.body));
    const headers = {
      accept: request.accept ?? 'application/json',
      'user-agent': 'kubectl-mljob',
      ...(compress && !request.idleMs && { 'accept-encoding': 'gzip' }),
      ...(authorization && { authorization }),
      ...(request.etag && { 'if-none-match': request.etag }),
      ...(body && { 'content-type': request.contentType ?? 'application/json', 'content-length': body.length }),
      ...impersonationHeaders(user),
    };
    // HTTP/2 would drop a bad header in silence, and so send the request as someone else.
    for (const [name, value] of Object.entries(headers)) validateHeaderValue(name, String(value));
    return {
      path: server.pathname.replace(/\/$/, '') + request.path + search,
      headers,
      body,
      limitMs: request.idleMs ?? timeoutMs ?? DEFAULT_IDLE_MS,
      limitsSilence: !!request.idleMs || !timeoutMs,
    };
  }

  async #sendShared({ signal }: Request, message: Message, shared: SharedConnection): Promise<Reply> {
    signal?.throwIfAborted();
    const ending = new AbortController();
    const abort = (): void => ending.abort(signal?.reason);
    signal?.addEventListener('abort', abort);
    const timer = setTimeout(() => {
      // It may be the connection that is dead.
      shared.retire();
      ending.abort(timeoutError(this.connection, message.limitMs));
    }, message.limitMs);
    const onData = (): void => {
      if (message.limitsSilence) timer.refresh();
    };
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    };
    try {
      const reply = await shared.get(message.path, message.headers, ending.signal, onData);
      onData();
      // It may have been reset already.
      finished(reply, end);
      return reply;
    } catch (error) {
      end();
      throw error;
    }
  }

  #sendAlone({ method, signal }: Request, message: Message, { options }: Pool): Promise<Reply> {
    const { server } = this.connection;
    const { path, headers, limitMs } = message;
    return new Promise((resolve, reject) => {
      const send = server.protocol === 'https:' ? httpsRequest : httpRequest;
      const outgoing = send({ ...options, host: bareHost(server), port: server.port, method, path, headers, signal });
      let incoming: IncomingMessage | undefined;
      const expire = (): void => {
        const error = timeoutError(this.connection, limitMs);
        reject(error);
        (incoming ?? outgoing).destroy(error);
      };
      // Our own timer, as a socket's does not run while a proxy or a TLS handshake hangs.
      const timer = setTimeout(expire, limitMs);
      outgoing.on('error', (error) => {
        clearTimeout(timer);
        reject(error);
      });
      outgoing.on('response', (response) => {
        incoming = response;
        response.on('close', () => clearTimeout(timer));
        if (message.limitsSilence) {
          clearTimeout(timer);
          outgoing.setTimeout(limitMs, expire);
        }
        resolve(response);
      });
      outgoing.end(message.body);
    });
  }

  #notice({ headers }: Reply): void {
    const offset = Date.parse(headers.date ?? '') - Date.now();
    // The header is only good to a second.
    this.clockOffsetMs = Math.abs(offset) > 5000 ? offset : 0;
    for (const [, text = ''] of (headers.warning ?? '').matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)) {
      this.observer.warning?.(Buffer.from(text.replace(/\\(.)/g, '$1'), 'latin1').toString());
    }
  }
}
