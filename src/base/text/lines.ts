const BLOCK = 512;

/** Tells the line of any offset in a text. It notes only the line of each block, as a text may be all line breaks. */
export class LineIndex {
  readonly #blockLines = [0];

  constructor(private readonly text: string) {}

  /** From 0. */
  indexAt(offset: number): number {
    const [lines, block] = [this.#blockLines, Math.floor(offset / BLOCK)];
    while (lines.length <= block) lines.push(this.#lineFrom(lines.length - 1, lines.length * BLOCK));
    return this.#lineFrom(block, offset);
  }

  #lineFrom(block: number, offset: number): number {
    let line = this.#blockLines[block] ?? 0;
    for (let at = block * BLOCK; at < offset; at++) if (this.text.charCodeAt(at) === 0x0a) line++;
    return line;
  }
}
