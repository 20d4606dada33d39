// Cuts JSON of any length into the items of its Lists, so that they can be parsed one at a time.
import { inMebibytes, MAX_FILE_BYTES, MAX_NESTING, tooDeep } from '../base/yaml/limits.ts';

/** One item, or a document with a 0 in place of each of its items. */
export interface Piece {
  /** Without indentation. They are overwritten once the piece has been taken. */
  bytes: Buffer;
  line: number;
  isItem: boolean;
  /** About how many values it holds, known before any is parsed. */
  values: number;
}

export class SplitProblem extends Error {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super(message);
  }
}

export class NotJson extends SplitProblem {}

const [NEWLINE, SPACE, QUOTE, COMMA, ZERO, BACKSLASH] = [0x0a, 0x20, 0x22, 0x2c, 0x30, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = [0x5b, 0x5d, 0x7b, 0x7d];
const FOUR_SPACES = 0x20202020;
/** Brackets matter at the depths of documents, of their lists of items, and of those items. */
const ITEM_DEPTH = 3;

export class JsonSplitter {
  #held = Buffer.allocUnsafe(2 ** 16);
  #length = 0;
  #depth = 0;
  #line = 1;
  #values = 0;
  #inString = false;
  #isEscaped = false;
  /** How deep the items are, while in a list of them. */
  #itemDepth: number | undefined;
  #documentLine = 1;
  #item = { start: 0, line: 1, values: 0 };

  constructor(private readonly take: (piece: Piece) => void) {}

  write(chunk: Buffer): void {
    if (this.#length > MAX_FILE_BYTES) {
      const line = this.#depth >= (this.#itemDepth ?? Infinity) ? this.#item.line : this.#documentLine;
      throw new SplitProblem(`this object is over the limit of ${inMebibytes(MAX_FILE_BYTES)}`, line);
    }
    const needed = this.#length + chunk.length;
    if (needed > this.#held.length) this.#held = Buffer.concat([this.#held], 2 * needed);
    const words = new DataView(chunk.buffer, chunk.byteOffset, chunk.length);
    for (let at = 0; at < chunk.length;) at = this.#depth === 0 ? this.#begin(chunk, at) : this.#copy(chunk, words, at);
  }

  end(): void {
    if (this.#depth > 0) throw new SplitProblem('the JSON ends too early', this.#line);
  }

  #begin(chunk: Buffer, at: number): number {
    const byte = chunk[at] ?? 0;
    if (byte === NEWLINE) this.#line++;
    if (byte > 0 && byte <= SPACE) return at + 1;
    if (byte !== OPEN_MAP && byte !== OPEN_LIST) throw new NotJson('this is not JSON', this.#line);
    this.#held[0] = byte;
    this.#length = this.#depth = this.#values = 1;
    this.#documentLine = this.#line;
    this.#itemDepth = byte === OPEN_LIST ? 2 : undefined;
    return at + 1;
  }

  /** Every byte of a dump passes through this loop, so it keeps its state in locals. It stops at a bracket that matters. */
  #copy(chunk: Buffer, words: DataView, from: number): number {
    const held = this.#held;
    const end = chunk.length;
    let at = from;
    let length = this.#length;
    let depth = this.#depth;
    let line = this.#line;
    let values = this.#values;
    let inString = this.#inString;
    let step = 0;
    if (this.#isEscaped) held[length++] = chunk[at++] ?? 0;
    this.#isEscaped = false;
    while (at < end) {
      let byte = (held[length++] = chunk[at++] ?? 0);
      if (inString) {
        while (byte !== QUOTE && byte !== BACKSLASH && at < end) byte = held[length++] = chunk[at++] ?? 0;
        if (byte === QUOTE) inString = false;
        else if (byte === BACKSLASH && at < end) held[length++] = chunk[at++] ?? 0;
        else if (byte === BACKSLASH) this.#isEscaped = true;
      } else if (byte === QUOTE) {
        inString = true;
      } else if (byte === NEWLINE) {
        line++;
        // Two thirds of what kubectl prints is indentation.
        while (at + 4 <= end && words.getInt32(at, true) === FOUR_SPACES) at += 4;
        while (at < end && chunk[at] === SPACE) at++;
      } else if (byte === COMMA) {
        values++;
      } else if (byte === OPEN_MAP || byte === OPEN_LIST) {
        values++;
        if (++depth > MAX_NESTING) throw new SplitProblem(tooDeep(0).message, line);
        if (depth > ITEM_DEPTH) continue;
        step = 1;
        break;
      } else if ((byte === CLOSE_MAP || byte === CLOSE_LIST) && depth-- <= ITEM_DEPTH) {
        step = -1;
        break;
      }
    }
    [this.#length, this.#depth, this.#line, this.#values, this.#inString] = [length, depth, line, values, inString];
    if (step > 0) this.#opened();
    if (step < 0) this.#closed();
    return at;
  }

  #opened(): void {
    const length = this.#length;
    if (this.#depth === this.#itemDepth) {
      this.#item = { start: length - 1, line: this.#line, values: this.#values };
    } else if (this.#depth === 2) {
      const isItems = /"items"\s*:\s*\[$/.test(this.#held.toString('latin1', Math.max(0, length - 40), length));
      this.#itemDepth = isItems ? ITEM_DEPTH : undefined;
    }
  }

  #closed(): void {
    if (this.#depth === 0) {
      const bytes = this.#held.subarray(0, this.#length);
      this.take({ bytes, line: this.#documentLine, isItem: false, values: this.#values });
    } else if (this.#depth + 1 === this.#itemDepth) {
      const { start, line, values } = this.#item;
      this.take({ bytes: this.#held.subarray(start, this.#length), line, isItem: true, values: this.#values - values });
      this.#held[start] = ZERO;
      // Nor does the comma after it count towards the document.
      [this.#length, this.#values] = [start + 1, values - 2];
    }
  }
}
