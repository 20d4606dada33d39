import { type Json, type JsonObject, objectAt } from '../base/json/value.ts';
import { LineIndex } from '../base/text/lines.ts';
import type { Span } from '../base/yaml/documents.ts';
import { yamlValue } from '../base/yaml/value.ts';
import { FileObject, InputFile } from './input-file.ts';

/** One span of a file with other text, and the objects that now stand where its own did. */
export class FilePart extends InputFile {
  readonly root: Json;

  /** Throws a `SyntaxProblem` if the text does not parse. */
  constructor(
    readonly text: string,
    originals: readonly [FileObject, ...FileObject[]],
  ) {
    super(originals[0].file.name);
    const span = { start: 0, end: text.length };
    this.root = yamlValue(this.treeOf(span));
    for (const { value, prefix } of originals) {
      const found = objectAt(this.root, ...prefix);
      this.add(new FileObject('kind' in found ? found : { ...typeOf(value), ...found }, this, span, prefix));
    }
  }

  textOf(): string {
    return this.text;
  }

  lineIn(_span: Span, offset: number): number {
    return new LineIndex(this.text).indexAt(offset) + 1;
  }
}

/** The items of a typed list have it from the list. */
const typeOf = (object: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([key]) => key === 'apiVersion' || key === 'kind'));
