import { parseJson } from '../base/json/lossless.ts';
import { shareParts } from '../base/json/share.ts';
import { isList, isObject, type Json, type JsonObject, stringAt } from '../base/json/value.ts';
import { memoizeRecent } from '../base/memoize.ts';
import { LineIndex } from '../base/text/lines.ts';
import type { Span } from '../base/yaml/documents.ts';
import { Allowance, MAX_OBJECT_VALUES, OverAllowance, tooManyValues } from '../base/yaml/limits.ts';
import { InputFile } from './input-file.ts';
import { JsonSplitter, NotJson, type Piece, SplitProblem } from './json-splitter.ts';
import { PackedTexts } from './packed-texts.ts';

/** They are most of a dump, and findings are about their jobs. Their own findings get the object's first line. */
const KINDS_WITHOUT_TEXT = ['Pod', 'Event'];
const MAX_MODELS = 100;

interface Item extends Span {
  line: number;
}

/** JSON that is too large to hold as text. Equal parts of its objects are in memory once, so none may be changed. */
export class DumpFile extends InputFile {
  readonly #texts = new PackedTexts();
  readonly #allowance = new Allowance();
  /** The last object of each kind. Neighbours are mostly replicas of one job, and so much alike. */
  readonly #models = new Map<string, JsonObject>();
  readonly #recentLines = memoizeRecent<Span, LineIndex>(1);
  #items: { value: Json; span: Item }[] = [];

  /** Throws a `SplitProblem` at the first fault, as a part of a dump would be misjudged. */
  async read(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<this> {
    const splitter = new JsonSplitter((piece) => this.#take(piece));
    for await (const chunk of chunks) {
      this.#allowance.growFor(chunk.length);
      splitter.write(chunk);
    }
    splitter.end();
    return this;
  }

  textOf(span: Span): string {
    return this.#texts.get(span);
  }

  lineIn(span: Item, offset: number): number {
    return (
      span.line + (offset === 0 ? 0 : this.#recentLines(span, () => new LineIndex(this.textOf(span))).indexAt(offset))
    );
  }

  #take(piece: Piece): void {
    try {
      this.#add(piece);
    } catch (error) {
      if (error instanceof OverAllowance) throw new SplitProblem(error.message, piece.line);
      // The parser's own message quotes the text, which may be a Secret's.
      if (error instanceof SyntaxError) throw new NotJson('the object that starts here is not valid JSON', piece.line);
      throw error;
    }
  }

  #add({ bytes, line, isItem, values }: Piece): void {
    if (values > MAX_OBJECT_VALUES) throw tooManyValues(0);
    const value = parseJson(bytes.toString());
    const kind = stringAt(value, 'kind') ?? '';
    this.#allowance.spend({ objects: 1, values: isObject(value) ? this.#share(value, kind) : values }, 0);
    const { start, end } = KINDS_WITHOUT_TEXT.includes(kind) ? { start: 0, end: 0 } : this.#texts.add(bytes);
    const span = { start, end, line, isJson: true };
    if (isItem) this.#items.push({ value, span });
    else this.#finish(value, span);
  }

  /** Gives the number of values that are the object's own. */
  #share(object: JsonObject, kind: string): number {
    const own = shareParts(object, this.#models.get(kind) ?? {});
    if (this.#models.size > MAX_MODELS) this.#models.clear();
    this.#models.set(kind, object);
    return own;
  }

  /** kubectl writes `items` before `kind`, so only now is it known what they are. */
  #finish(document: Json, span: Item): void {
    const [items, spans] = [this.#items.map(({ value }) => value), this.#items.map((item) => item.span)];
    this.#items = [];
    if (isList(document)) for (const [index, own] of spans.entries()) this.collect(items[index] ?? null, own, []);
    else if (isObject(document)) this.collect(items.length > 0 ? { ...document, items } : document, span, [], spans);
  }
}
