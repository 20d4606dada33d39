import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { memoizeRecent } from '../base/memoize.ts';
import type { Span } from '../base/yaml/documents.ts';

const BLOCK_BYTES = 2 ** 16;

/** Texts that are seldom read again, compressed in memory: a pipe cannot be read twice, and a dump may hold secrets. */
export class PackedTexts {
  readonly #blocks: { start: number; packed: Buffer }[] = [];
  readonly #recent = memoizeRecent<object, Buffer>(1);
  #open: Buffer[] = [];
  #openStart = 0;
  #length = 0;

  add(bytes: Buffer): Span {
    const start = this.#length;
    this.#open.push(Buffer.from(bytes));
    this.#length += bytes.length;
    if (this.#length - this.#openStart >= BLOCK_BYTES) this.#seal();
    return { start, end: this.#length };
  }

  get({ start, end }: Span): string {
    if (end > this.#openStart) this.#seal();
    const block = this.#blocks.findLast((one) => one.start <= start);
    if (!block) return '';
    return this.#recent(block, () => inflateRawSync(block.packed)).toString(
      'utf8',
      start - block.start,
      end - block.start,
    );
  }

  #seal(): void {
    // Copied, as zlib gives a view of a larger buffer.
    const packed = Buffer.from(deflateRawSync(Buffer.concat(this.#open), { level: 1 }));
    this.#blocks.push({ start: this.#openStart, packed });
    [this.#open, this.#openStart] = [[], this.#length];
  }
}
