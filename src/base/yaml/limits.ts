const MIB = 1024 * 1024;

export const MAX_FILE_BYTES = 64 * MIB;
/** The items of a List count one by one. The API server stores nothing near this size. */
export const MAX_YAML_DOCUMENT_BYTES = 8 * MIB;
/** Keys, values, punctuation and runs of blanks in one YAML document. The parser takes some 400 bytes for each. */
export const MAX_YAML_TOKENS = 500_000;
/** The same where they average under two bytes, as in no manifest. Many such documents would fit in a small file. */
export const MAX_DENSE_TOKENS = 100_000;
/** In one JSON object, or one item of a List. */
export const MAX_OBJECT_VALUES = 250_000;
export const MAX_DOCUMENTS = 50_000;
/** A JSON List that is read an item at a time. */
export const MAX_DUMP_BYTES = 4096 * MIB;
export const MAX_NESTING = 200;
/** How many values the aliases of one document may expand to. */
export const MAX_ALIASED_VALUES = 400_000;

const withCommas = (amount: number): string => amount.toLocaleString('en');

export const inMebibytes = (bytes: number): string => `${bytes / MIB} MiB`;

/** Text that cannot be read, and where. */
export class SyntaxProblem extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** An alias without an anchor. The anchor may be in a part of the document that was not parsed. */
export class UnknownAlias extends SyntaxProblem {}

/** It spoils the whole file, and not one document. */
export class OverAllowance extends SyntaxProblem {}

export const SPLIT_IT = 'split it, such as by namespace';

export const tooMany = (what: string, limit: number, offset: number): OverAllowance =>
  new OverAllowance(`the file has more than ${withCommas(limit)} ${what}, which is the limit; ${SPLIT_IT}`, offset);

const tooDense = (what: string, limit: number): string =>
  `this object has more than ${withCommas(limit)} ${what}, which is the limit; move its bulk to a ConfigMap or a volume`;

export const tooManyValues = (offset: number): OverAllowance =>
  new OverAllowance(tooDense('values', MAX_OBJECT_VALUES), offset);

export const tooManyTokens = (limit: number): SyntaxProblem => new SyntaxProblem(tooDense('YAML tokens', limit), 0);

const PER_FILE = { values: 3_000_000, objects: 200_000 };
const MAX_GROWTH = 10;

/** What one file may make us hold. A dump gets as much for each `MAX_FILE_BYTES` of its size, up to a point. */
export class Allowance {
  readonly #spent = { values: 0, objects: 0 };
  #bytes = 0;
  #growth = 1;

  growFor(bytes: number): void {
    this.#bytes += bytes;
    this.#growth = Math.min(MAX_GROWTH, Math.max(1, Math.ceil(this.#bytes / MAX_FILE_BYTES)));
  }

  spend({ values = 0, objects = 0 }: Partial<typeof PER_FILE>, offset: number): void {
    const growth = this.#growth;
    const [maxValues, maxObjects] = [growth * PER_FILE.values, growth * PER_FILE.objects];
    if ((this.#spent.values += values) > maxValues) throw tooMany('values', maxValues, offset);
    if ((this.#spent.objects += objects) > maxObjects) throw tooMany('objects', maxObjects, offset);
  }
}

export function tooDeep(offset: number): SyntaxProblem {
  return new SyntaxProblem(`values are nested more than ${MAX_NESTING} deep, which is the limit`, offset);
}
