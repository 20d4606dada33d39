const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');
const PAGE_BYTES = 4 * 2 ** 20;
/** Inside the reply, and inside the only array at its top level. */
const ITEMS_DEPTH = 2;

/**
 * Cuts a list that came in one reply into pages, as it may be longer than any string can be. The last page has what
 * surrounds the items, and is no JSON if the reply was cut short.
 */
export async function* pagesOf(chunks: AsyncIterable<Buffer>, pageBytes = PAGE_BYTES): AsyncGenerator<string> {
  const scanner = new ItemScanner();
  let head: Buffer | undefined;
  let held: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    const cut = scanner.lastCommaIn(chunk);
    held.push(chunk);
    size += chunk.length;
    if (cut === undefined || size < pageBytes) continue;
    const bytes = Buffer.concat(held).subarray(0, size - chunk.length + cut);
    const start = head ? 0 : scanner.itemsStart;
    head ??= Buffer.from(bytes.subarray(0, start));
    yield `{"items":[${bytes.toString('utf8', start)}]}`;
    held = [chunk.subarray(cut + 1)];
    size = chunk.length - cut - 1;
  }
  yield Buffer.concat(head ? [head, ...held] : held).toString();
}

class ItemScanner {
  /** From the start of the reply. */
  itemsStart = 0;
  #offset = 0;
  #depth = 0;
  #isInItems = false;
  #isInString = false;
  #isEscaped = false;

  /** Of those that part two items. */
  lastCommaIn(chunk: Buffer): number | undefined {
    let comma: number | undefined;
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index];
      if (this.#isEscaped) this.#isEscaped = false;
      else if (byte === QUOTE) this.#isInString = !this.#isInString;
      else if (this.#isInString) this.#isEscaped = byte === BACKSLASH;
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.#depth--;
      else if (byte === COMMA && this.#isInItems && this.#depth === ITEMS_DEPTH) comma = index;
      else if ((byte === OPEN_LIST || byte === OPEN_OBJECT) && ++this.#depth === ITEMS_DEPTH) {
        this.#isInItems = byte === OPEN_LIST;
        if (this.#isInItems) this.itemsStart = this.#offset + index + 1;
      }
    }
    this.#offset += chunk.length;
    return comma;
  }
}
