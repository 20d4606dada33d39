import { isMap, isNode, isScalar } from 'yaml';
import { JsonOutline } from '../base/json/outline.ts';
import type { Path } from '../base/json/path.ts';
import { isList, isObject, type Json, type JsonObject, stringAt } from '../base/json/value.ts';
import { memoize, memoizeRecent } from '../base/memoize.ts';
import type { Span } from '../base/yaml/documents.ts';
import { type DuplicateKey, duplicateKeysIn } from '../base/yaml/duplicates.ts';
import { SyntaxProblem } from '../base/yaml/limits.ts';
import { locate, type Located } from '../base/yaml/locate.ts';
import type { WrittenEntry } from '../base/yaml/spelling.ts';
import { parseYamlTree, type YamlTree } from '../base/yaml/syntax.ts';
import { offsetOf, pairsOf, typedKeyOf, yamlValue } from '../base/yaml/value.ts';

// A syntax tree takes fifty times the memory of its text, and findings come object by object.
const RECENT_TEXT_BYTES = 2 ** 18;
const lengthOf = ({ start, end }: Span): number => end - start;
const recentTrees = memoizeRecent<Span, YamlTree | SyntaxProblem>(RECENT_TEXT_BYTES, lengthOf);
const recentOutlines = memoizeRecent<Span, JsonOutline>(RECENT_TEXT_BYTES, lengthOf);

const hasAnchors = memoize(
  ({ file, span }: FileObject) => !span.isJson && /(^|[\s[{,])&[^\s&]/.test(file.textOf(span)),
);

const ROOT: Path = [];

const plainText = (node: unknown): string | undefined =>
  isScalar(node) && node.type === 'PLAIN' ? node.source : undefined;

/** What a file's surroundings say about it. */
export interface FilePlace {
  /** It was found in a folder, and not named. */
  isInFolder?: boolean;
  /** The folder of the kustomization that lists it as a patch. */
  patchOf?: string;
}

export interface FileProblem {
  file: string;
  line?: number;
  reason: string;
  /** What could not be read, or the start of it. It is never shown. */
  text?: string;
  /** The line with the syntax error. */
  lineText?: string;
  isInFolder?: boolean;
  /** It was passed over for its name. */
  hasOtherExtension?: boolean;
  /** The folder of the Helm chart that it is in. */
  chart?: string;
}

/** An object in a file, which can say where each of its values was written, and how. */
export class FileObject {
  isPatched = false;

  constructor(
    readonly value: JsonObject,
    readonly file: InputFile,
    readonly span: Span,
    /** From the root of the span to the object. */
    readonly prefix: Path,
  ) {}

  get tree(): YamlTree {
    return this.file.treeOf(this.span);
  }

  locate(path: Path): Located {
    return locate(this.tree, [...this.prefix, ...path]);
  }

  position(path: Path): { file: string; line: number } {
    return { file: this.file.name, line: this.file.lineIn(this.span, this.#offsetOf(path)) };
  }

  nodeId(path: Path): string | undefined {
    const located = hasAnchors(this) ? this.#tryLocate(path) : undefined;
    if (located?.exact) return String(offsetOf(this.tree.resolve(located.node)));
    return located && `${this.nodeId(path.slice(0, -1)) ?? ''}/${path.at(-1) ?? ''}`;
  }

  /** The text of an unquoted scalar: `yes` where the value is true. */
  spelling(path: Path): string | undefined {
    if (this.span.isJson) return this.#outline.find([...this.prefix, ...path]).literal;
    const located = this.#tryLocate(path);
    return located?.exact ? plainText(this.tree.resolve(located.node)) : undefined;
  }

  /** A map's entries in the file's order. `N` and `OFF` are two here, though kubectl reads both as `false`. */
  entries(path: Path): WrittenEntry[] | undefined {
    const located = this.#tryLocate(path);
    if (!located?.exact) return undefined;
    const { tree } = this;
    const map = tree.resolve(located.node);
    if (!isMap(map)) return undefined;
    const pairs = new Map([...pairsOf(map, tree)].map(({ pair }) => [typedKeyOf(pair, tree), pair]));
    return [...pairs].map(([name, { value }]) => ({
      name,
      value: yamlValue({ ...tree, root: isNode(value) ? value : null }),
      spelling: plainText(tree.resolve(value)),
    }));
  }

  isBlock(path: Path): boolean {
    const located = this.span.isJson ? undefined : this.#tryLocate(path);
    const node = located && this.tree.resolve(located.node);
    return isMap(node) && !node.flow;
  }

  duplicateKeys(): DuplicateKey[] {
    const { hasUniqueKeys } = this.span.isJson ? this.#outline : this.span;
    const located = hasUniqueKeys ? undefined : this.#tryLocate([]);
    const lineAt = (offset: number): number => this.file.lineIn(this.span, offset);
    return located ? duplicateKeysIn(this.tree, located.node, lineAt) : [];
  }

  get #outline(): JsonOutline {
    return recentOutlines(this.span, () => new JsonOutline(this.file.textOf(this.span)));
  }

  #offsetOf(path: Path): number {
    const whole = [...this.prefix, ...path];
    if (this.span.isJson) return whole.length === 0 ? 0 : this.#outline.find(whole).offset;
    const located = this.#tryLocate(path);
    return offsetOf(located?.pair?.key ?? located?.node);
  }

  // A little valid JSON is not YAML, such as keys over 1,024 characters long.
  #tryLocate(path: Path): Located | undefined {
    try {
      return this.locate(path);
    } catch (error) {
      if (error instanceof SyntaxProblem) return undefined;
      throw error;
    }
  }
}

/** The objects of one input, and the way back to their text. */
export abstract class InputFile {
  readonly objects: FileObject[] = [];
  readonly place: FilePlace = {};

  constructor(readonly name: string) {}

  abstract textOf(span: Span): string;

  /** `offset` is into the span's text. */
  abstract lineIn(span: Span, offset: number): number;

  treeOf(span: Span): YamlTree {
    const tree = recentTrees(span, () => {
      try {
        return parseYamlTree(this.textOf(span));
      } catch (error) {
        if (error instanceof SyntaxProblem) return error;
        throw error;
      }
    });
    if (tree instanceof SyntaxProblem) throw tree;
    return tree;
  }

  /** `items` are the spans of a List's items, if each can be parsed alone. */
  protected collect(value: Json, span: Span, prefix: Path, items?: readonly Span[]): void {
    if (isList(value)) value.forEach((item, index) => this.collect(item, span, [...prefix, index]));
    if (!isObject(value)) return;
    const kind = stringAt(value, 'kind');
    if (!isList(value.items) || (kind !== undefined && !kind.endsWith('List'))) {
      if (kind !== undefined || 'apiVersion' in value) this.add(new FileObject(value, this, span, prefix));
      return;
    }
    // The API server leaves the type off the items of a typed list, such as a PodList.
    const itemType: JsonObject =
      kind && kind !== 'List' ? { apiVersion: value.apiVersion ?? '', kind: kind.slice(0, -4) } : {};
    value.items.forEach((item, index) => {
      const typed = isObject(item) && !('kind' in item) ? { ...itemType, ...item } : item;
      const own = items?.[index];
      if (own) this.collect(typed, own, own.isJson ? ROOT : [0]);
      else this.collect(typed, span, [...prefix, 'items', index]);
    });
  }

  protected add(object: FileObject): void {
    this.objects.push(object);
  }
}
