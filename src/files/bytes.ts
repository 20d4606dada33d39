// The bytes of a file, a pipe or `-`, within the limits of size.
import { createReadStream, readFileSync, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { asUtf8, decodeText } from '../base/text/encoding.ts';
import { inMebibytes, MAX_DUMP_BYTES, MAX_FILE_BYTES, SPLIT_IT } from '../base/yaml/limits.ts';
import { DumpFile } from './dump-file.ts';
import { NotJson } from './json-splitter.ts';

export interface HasStdin {
  stdin: Readable;
}

const CHUNK_BYTES = 2 ** 20;
/** JSON of more than this is read an item at a time. */
export const STREAMED_FROM_BYTES = 4 * 2 ** 20;

const tooLarge = (advice: string, limit = MAX_FILE_BYTES): Error =>
  new Error(
    `input larger than the limit of ${limit > MAX_FILE_BYTES ? `${limit / 2 ** 30} GiB` : inMebibytes(limit)}; ${advice}`,
  );

/** An input of which the start can be looked at before the rest is read. */
class Input {
  /** A pipe's is 0. */
  readonly size: number;
  readonly #chunks: AsyncIterator<Buffer, undefined> | Iterator<Buffer, undefined>;
  readonly #held: Buffer[] = [];
  #heldBytes = 0;

  constructor(path: string, host?: HasStdin) {
    const stats = path === '-' && host ? undefined : statSync(path);
    this.size = stats?.size ?? 0;
    if (stats?.isFile() && stats.size <= MAX_FILE_BYTES) {
      this.#chunks = [readFileSync(path)].values();
    } else {
      const stream = !stats && host ? host.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
      this.#chunks = stream[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
    }
  }

  /** Holds the input until there is more of it than `bytes`, and says whether there is. */
  async exceeds(bytes: number): Promise<boolean> {
    while (this.size <= bytes || this.#heldBytes === 0) {
      const { value } = await this.#chunks.next();
      if (!value) return false;
      this.#held.push(value);
      if ((this.#heldBytes += value.length) > bytes) break;
    }
    return true;
  }

  /** Empty if it is no text. */
  get head(): string {
    try {
      return decodeText(Buffer.concat(this.#held, Math.min(this.#heldBytes, 2 ** 12))).text;
    } catch {
      return '';
    }
  }

  get bytes(): Buffer {
    const [first, ...rest] = this.#held;
    return first && rest.length === 0 ? first : Buffer.concat(this.#held.splice(0));
  }

  async *chunks(): AsyncGenerator<Buffer> {
    for (const held of this.#held) {
      for (let start = 0; start < held.length; start += CHUNK_BYTES) yield held.subarray(start, start + CHUNK_BYTES);
    }
    let bytes = this.#heldBytes;
    for (let next = await this.#chunks.next(); next.value; next = await this.#chunks.next()) {
      if ((bytes += next.value.length) > MAX_DUMP_BYTES) throw tooLarge(SPLIT_IT, MAX_DUMP_BYTES);
      yield next.value;
    }
  }

  async use<Result>(task: (input: this) => Promise<Result>): Promise<Result> {
    try {
      return await task(this);
    } finally {
      await this.#chunks.return?.();
    }
  }
}

/** Rejected as soon as it is known to be too large. */
export const readInput = async (path: string, host?: HasStdin): Promise<Buffer> =>
  new Input(path, host).use(async (input) => {
    if (await input.exceeds(MAX_FILE_BYTES)) throw tooLarge(SPLIT_IT);
    return input.bytes;
  });

export const readBytesOrDump = async (path: string, name: string, host?: HasStdin): Promise<Buffer | DumpFile> =>
  new Input(path, host).use(async (input) => {
    if (!(await input.exceeds(STREAMED_FROM_BYTES))) return input.bytes;
    const isHuge = await input.exceeds(MAX_FILE_BYTES);
    if (!/^\s*[{[]/.test(input.head)) {
      if (isHuge) throw tooLarge(`for a larger dump use \`kubectl get -o json\`, or ${SPLIT_IT}`);
      return input.bytes;
    }
    if (input.size > MAX_DUMP_BYTES) throw tooLarge(SPLIT_IT, MAX_DUMP_BYTES);
    try {
      return await new DumpFile(name).read(asUtf8(input.chunks()));
    } catch (error) {
      // It may be YAML in flow style.
      if (error instanceof NotJson && !isHuge) return input.bytes;
      throw error;
    }
  });
