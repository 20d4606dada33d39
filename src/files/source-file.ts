import type { Encoding } from '../base/text/encoding.ts';
import { LineIndex } from '../base/text/lines.ts';
import { documentAt, type KnownValues, parseDocuments, type Span } from '../base/yaml/documents.ts';
import { Allowance, OverAllowance, SyntaxProblem } from '../base/yaml/limits.ts';
import { type FileObject, type FileProblem, InputFile } from './input-file.ts';

export { FileObject, type FileProblem } from './input-file.ts';

/** A file whose whole text is held, so that it can be edited. */
export class SourceFile extends InputFile {
  readonly problems: FileProblem[] = [];
  readonly #allowance = new Allowance();
  #lines: LineIndex | undefined;

  constructor(
    name: string,
    readonly text: string,
    readonly encoding: Encoding = null,
    /** Some bytes were not valid text, so `text` cannot be written back without losing them. */
    readonly isLossy = false,
    known?: KnownValues,
  ) {
    super(name);
    try {
      for (const document of parseDocuments(text, known)) {
        if (document instanceof SyntaxProblem) this.#report(document.offset, document.message);
        else this.collect(document.value, document, [], document.items);
      }
    } catch (error) {
      if (!(error instanceof OverAllowance)) throw error;
      this.objects.length = 0;
      this.#report(error.offset, error.message);
    }
  }

  textOf({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  lineIn({ start }: Span, offset: number): number {
    return this.lineAt(start + offset);
  }

  lineAt(offset: number): number {
    return (this.#lines ??= new LineIndex(this.text)).indexAt(offset) + 1;
  }

  protected override add(object: FileObject): void {
    this.#allowance.spend({ objects: 1 }, object.span.start);
    super.add(object);
  }

  #report(offset: number, reason: string): void {
    const { name: file, text } = this;
    const lineEnd = text.indexOf('\n', offset);
    const lineText = text.slice(text.lastIndexOf('\n', offset - 1) + 1, lineEnd === -1 ? undefined : lineEnd);
    this.problems.push({ file, line: this.lineAt(offset), reason, text: documentAt(text, offset), lineText });
  }
}
