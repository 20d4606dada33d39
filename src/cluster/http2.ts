// Reads share one HTTP/2 connection, as kubectl's do, so that any number of them costs one handshake and one round trip.
import { once } from 'node:events';
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { ClientHttp2Session, ClientHttp2Stream } from 'node:http2';
import { Duplex, PassThrough, type Readable } from 'node:stream';
import { connect as connectTls, type ConnectionOptions, type TLSSocket } from 'node:tls';
import { errorCode } from '../base/errors.ts';
import type { Connection } from './connection.ts';
import { timeoutError } from './errors.ts';
import { bareHost } from './proxy.ts';

export type Reply = Readable & { statusCode?: number; headers: IncomingHttpHeaders };

/**
 * The default of 64 KB would let a slow link carry only that much in each round trip. The connection's window must be
 * no larger than a stream's, or Bun never reopens the stream's.
 */
const WINDOW_BYTES = 4 * 2 ** 20;
/** In megabytes, for what has arrived and is not yet read. */
const MAX_SESSION_MEMORY = 1024;

/** To a caller, a stream that ends early for any reason of HTTP/2's own is a dropped connection. */
function asConnectionError(error: unknown): Error {
  if (error instanceof Error && !errorCode(error)?.startsWith('ERR_HTTP2')) return error;
  return Object.assign(new Error('the reply was interrupted'), { code: 'ECONNRESET' });
}

/** Given the socket itself, Node stops reading it after a write has met a reset, and never learns that it is dead. */
function behindStream(socket: TLSSocket): Duplex {
  const stream = new Duplex({
    read: () => undefined,
    write: (bytes: Buffer, _, done) => void socket.write(bytes, () => done()),
    writev: (pieces, done) =>
      void socket.write(Buffer.concat(pieces.map(({ chunk }) => chunk as Buffer)), () => done()),
  });
  // HTTP/2's own windows hold the server back.
  socket.on('data', (bytes) => stream.push(bytes));
  return stream;
}

export class SharedConnection {
  #streams = 0;
  #error: unknown;
  #isRetired = false;

  constructor(
    private readonly session: ClientHttp2Session,
    private readonly socket: TLSSocket,
  ) {
    session.on('error', (error: unknown) => (this.#error ??= error)).on('goaway', () => this.retire());
    socket.on('error', (error: unknown) => (this.#error ??= error)).on('close', () => session.destroy());
    session.on('close', () => socket.destroy());
    socket.unref();
  }

  get isUsable(): boolean {
    return !this.#isRetired && !this.session.closed && !this.session.destroyed;
  }

  /** Lets the reads that have begun end, and takes no more. */
  retire(): void {
    this.#isRetired = true;
  }

  /** `onData` is told of every sign of life. */
  get(path: string, headers: OutgoingHttpHeaders, signal: AbortSignal, onData: () => void): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const stream = this.#open(path, headers);
      const reply = new PassThrough().on('error', reject);
      const fail = (error?: unknown): void => {
        if (!reply.writableEnded) reply.destroy(asConnectionError(this.#error ?? error));
      };
      const abort = (): void => fail(signal.reason);
      signal.addEventListener('abort', abort);
      reply.on('close', () => {
        signal.removeEventListener('abort', abort);
        stream.destroy();
      });
      stream.on('error', fail).on('close', fail);
      stream.on('response', (received) => {
        resolve(Object.assign(reply, { statusCode: received[':status'], headers: received }));
        // A stream that was reset or cut off ends as a whole one does.
        stream.on('data', onData).on('end', () => (stream.rstCode || this.session.destroyed ? fail() : reply.end()));
        stream.pipe(reply, { end: false });
      });
    });
  }

  #open(path: string, headers: OutgoingHttpHeaders): ClientHttp2Stream {
    if (!this.isUsable) throw asConnectionError(this.#error);
    const stream = this.session.request({ ':path': path, ...headers });
    if (this.#streams++ === 0) this.socket.ref();
    return stream.on('close', () => {
      if (--this.#streams > 0 || this.session.destroyed) return;
      if (this.#isRetired) this.session.destroy();
      else this.socket.unref();
    });
  }
}

/** Keeps a shared connection open to one server, if that speaks HTTP/2. */
export class Multiplexer {
  readonly #sockets = new Set<TLSSocket>();
  #current: Promise<SharedConnection | undefined> | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly tls: ConnectionOptions,
  ) {}

  /** Undefined if the server speaks only HTTP/1.1. */
  async get(timeoutMs: number): Promise<SharedConnection | undefined> {
    const known = (this.#current ??= this.#connect(timeoutMs));
    const forget = (): void => {
      if (this.#current === known) this.#current = undefined;
    };
    const shared = await known.catch((error: unknown) => {
      forget();
      throw error;
    });
    if (!shared || shared.isUsable) return shared;
    forget();
    return (this.#current ??= this.#connect(timeoutMs));
  }

  destroy(): void {
    for (const socket of this.#sockets) socket.destroy(asConnectionError(undefined));
  }

  async #connect(timeoutMs: number): Promise<SharedConnection | undefined> {
    const { server } = this.connection;
    const address = { host: bareHost(server), port: Number(server.port || 443) };
    const socket = connectTls({ ...this.tls, ...address, ALPNProtocols: ['h2', 'http/1.1'] });
    this.#sockets.add(socket.on('error', () => undefined).on('close', () => this.#sockets.delete(socket)));
    const timer = setTimeout(() => socket.destroy(timeoutError(this.connection, timeoutMs)), timeoutMs);
    // The module loads while the handshake is under way.
    const [{ connect }] = await Promise.all([import('node:http2'), once(socket, 'secureConnect')]).finally(() =>
      clearTimeout(timer),
    );
    if (socket.alpnProtocol !== 'h2') return void socket.destroy();
    const session = connect(server.origin, {
      createConnection: () => behindStream(socket.setNoDelay()),
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: MAX_SESSION_MEMORY,
    });
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    return new SharedConnection(session, socket);
  }
}
