// Edits of a manifest's text that leave all else as it was typed. Each gives candidates; the caller checks them.
import { isAlias, isCollection, isMap, isNode, isScalar, Lexer, type Node, type Pair, type YAMLMap } from 'yaml';
import { stringifyJson } from '../base/json/lossless.ts';
import type { Path } from '../base/json/path.ts';
import { at, deepEqual, isList, isObject, type Json } from '../base/json/value.ts';
import type { Span } from '../base/yaml/documents.ts';
import { MARKERS } from '../base/yaml/lenient.ts';
import { resolvePlain } from '../base/yaml/scalars.ts';
import { scalarValue, typedKeyOf } from '../base/yaml/value.ts';
import type { FileObject } from './input-file.ts';

const startOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);
const endOf = (node: unknown): number => (isNode(node) ? (node.range?.[1] ?? 0) : 0);

/** JSON, spaced as people write it, which is YAML too. */
function inline(value: Json): string {
  if (isList(value)) return `[${value.map(inline).join(', ')}]`;
  if (!isObject(value)) return stringifyJson(value);
  return `{${Object.entries(value)
    .map(([key, item]) => `${JSON.stringify(key)}: ${inline(item)}`)
    .join(', ')}}`;
}

const word = (text: string): string =>
  /^[A-Za-z_][\w./-]*$/.test(text) && resolvePlain(text) === text ? text : JSON.stringify(text);

/** New text for a part of an object's span. */
export interface Splice extends Span {
  text: string;
}

export class YamlEditor {
  readonly #text: string;
  readonly #newline: string;

  constructor(
    private readonly object: FileObject,
    newline: string,
  ) {
    this.#text = object.file.textOf(object.span);
    this.#newline = newline;
  }

  /** Where the value is an alias, its anchor is tried first, as every use of it is likely to be wrong. */
  set(path: Path, value: Json): Splice[] {
    const { node, pair, exact } = this.object.locate(path);
    if (!exact) return this.#insert(path, (_indent, flow) => `${this.#key(path, flow)}: ${inline(value)}`);
    const nodes = isAlias(node) ? [this.object.tree.resolve(node), node] : [node];
    return nodes.filter(isNode).flatMap((target) => {
      // The tag names the old value's type.
      const tag = this.#tagOf(target);
      return this.#replace(target, target === node ? pair : undefined, value).map((splice) => {
        if (tag.start === tag.end || tag.end > splice.start) return splice;
        return { start: tag.start, end: splice.end, text: this.#text.slice(tag.end, splice.start) + splice.text };
      });
    });
  }

  rename(path: Path, to: Path): Splice[] {
    const { key } = this.object.locate(path).pair ?? {};
    return isScalar(key) ? [this.#splice(startOf(key), endOf(key), this.#key(to, key.type !== 'PLAIN'))] : [];
  }

  /** Copies a key's lines, with their comments, to another map. */
  copy(path: Path, to: Path): Splice[] {
    const { pair } = this.object.locate(path);
    if (!pair) return [];
    const column = this.#column(startOf(pair.key));
    const lines = this.#text.slice(endOf(pair.key), this.#lineEnd(endOf(pair.value))).split(/\r?\n/);
    const shifted = (indent: number): string =>
      lines
        .map((line, index) =>
          index === 0 || !line ? line : ' '.repeat(indent) + line.replace(new RegExp(`^ {0,${column}}`), ''),
        )
        .join(this.#newline);
    return this.#insert(
      to,
      (indent, flow) =>
        this.#key(to, flow) + (flow ? `: ${inline(at(this.object.value, ...path) ?? null)}` : shifted(indent)),
    );
  }

  remove(path: Path): Splice[] {
    const { node, pair, exact } = this.object.locate(path);
    const parent = this.object.tree.resolve(this.object.locate(path.slice(0, -1)).node);
    if (!exact || !isCollection(parent)) return [];
    const items: unknown[] = parent.items;
    const index = items.indexOf(pair ?? node);
    if (index === -1) return [];
    const first = (item: unknown): number => this.#tagOf(isNode(item) ? item : (item as Pair).key).start;
    const last = (item: unknown): number => endOf(isNode(item) ? item : (item as Pair).value);
    const [item, next, previous] = [items[index], items[index + 1], items[index - 1]];
    const [start, end] = [first(item), last(item)];
    if (parent.flow) {
      return [next ? this.#splice(start, first(next), '') : this.#splice(previous ? last(previous) : start, end, '')];
    }
    if (items.length === 1) return [this.#splice(startOf(parent), this.#lineEnd(end), isMap(parent) ? '{}' : ' []')];
    const lineStart = start - this.#column(start);
    const sharesLine = pair && this.#text.slice(lineStart, start).trim() !== '';
    if (sharesLine && next) return [this.#splice(start, first(next), '')];
    return [this.#splice(lineStart, this.#lineEnd(end) + this.#newline.length, '')];
  }

  #replace(node: Node, pair: Pair | undefined, value: Json): Splice[] {
    const [start, end] = [startOf(node), this.#contentEnd(endOf(node))];
    if (!isCollection(node) || node.flow) return [this.#splice(start, end, inline(value))];
    const lineEnd = this.#lineEnd(end);
    const indent = ' '.repeat(this.#column(pair ? startOf(pair.key) : start));
    const comments = [...new Lexer().lex(' '.repeat(this.#column(start)) + this.#text.slice(start, lineEnd))]
      .filter((lexeme) => lexeme.startsWith('#'))
      .map((comment) => this.#newline + indent + comment.trimEnd());
    // A block list may stand at its key's own indentation, where nothing else may.
    const padding = pair && this.#column(start) <= indent.length ? '  ' : '';
    return [
      ...(isMap(node) ? this.#asNamedValues(node, value) : []),
      ...(isMap(node) && pair ? this.#asBlockList(node, value, comments.join('')) : []),
      this.#splice(start, lineEnd, padding + inline(value) + comments.join('')),
    ];
  }

  /** Turns each `A: b` into `- name: A` and `value: b`. An entry that has to move takes its comments along. */
  #asNamedValues(map: YAMLMap, value: Json): Splice[] {
    if (!isList(value) || value.length !== map.items.length) return [];
    const indent = ' '.repeat(this.#column(startOf(map)) + 2);
    const start = this.#commentsStart(startOf(map));
    const entries = new Map<Json | undefined, string>();
    let end = start;
    for (const pair of map.items) {
      const name = typedKeyOf(pair, this.object.tree);
      const item = value.find((candidate) => at(candidate, 'name') === name);
      const wanted = at(item, 'value');
      if (wanted === undefined || !isNode(pair.value)) return [];
      const present = this.object.tree.resolve(pair.value);
      const [valueStart, valueEnd] = [startOf(pair.value), this.#contentEnd(endOf(pair.value))];
      const lineEnd = this.#lineEnd(valueEnd);
      const tag = this.#tagOf(pair.value);
      const untagged = this.#text.slice(endOf(pair.key), tag.start) + this.#text.slice(tag.end, valueStart);
      const rest =
        isScalar(present) && deepEqual(scalarValue(present), wanted)
          ? this.#text.slice(endOf(pair.key), lineEnd)
          : untagged + inline(wanted) + this.#text.slice(valueEnd, lineEnd);
      // The key moves two columns to the right, and a value that goes on below it must follow.
      const shifted = rest.replace(/\n(?=[^\r\n])/g, '\n  ');
      const lead = this.#text.slice(end, startOf(pair.key));
      entries.set(item, `${lead}- name: ${word(name)}${this.#newline}${indent}value${shifted}`);
      end = lineEnd;
    }
    return [this.#splice(start, end, value.map((item) => entries.get(item) ?? '').join(''))];
  }

  /** For a map whose entries cannot be turned one by one, as some come from a merge key. */
  #asBlockList(map: YAMLMap, value: Json, comments: string): Splice[] {
    if (!isList(value) || !value.every(isObject)) return [];
    const newline = this.#newline + ' '.repeat(this.#column(startOf(map)));
    const items = value.map((item) =>
      Object.entries(item).map(([key, one]) => `${word(key)}: ${typeof one === 'string' ? word(one) : inline(one)}`),
    );
    const list = items.map((lines) => `- ${lines.join(`${newline}  `)}`).join(newline);
    return [this.#splice(startOf(map), this.#lineEnd(endOf(map)), list + comments)];
  }

  /** The end of the last line before `offset` that is neither blank nor a comment. */
  #commentsStart(offset: number): number {
    const lines = this.#text.slice(0, offset).split('\n').slice(0, -1);
    const last = lines.findLastIndex((line) => !/^\s*(#|$)/.test(line));
    return lines
      .slice(0, last + 1)
      .join('\n')
      .replace(/\r$/, '').length;
  }

  /** Adds an entry at the end of the deepest map on the way to `path`, and the maps that are missing below it. */
  #insert(path: Path, entry: (indent: number, flow: boolean) => string): Splice[] {
    let depth = path.length - 1;
    while (depth > 0 && !this.object.locate(path.slice(0, depth)).exact) depth--;
    const map = this.object.tree.resolve(this.object.locate(path.slice(0, depth)).node);
    if (!isMap(map)) return [];
    const missing = path.slice(depth, -1).map(String);
    const last = map.items.at(-1);
    if (map.flow || !last) {
      const nested = missing.reduceRight((inner, key) => `${JSON.stringify(key)}: {${inner}}`, entry(0, true));
      const place = last ? endOf(last.value) : startOf(map) + 1;
      return [this.#splice(place, place, (last ? ', ' : '') + nested)];
    }
    const indent = this.#column(startOf(last.key));
    const lines = [...missing.map((key) => `${word(key)}:`), entry(indent + 2 * missing.length, false)];
    const place = this.#lineEnd(endOf(last.value));
    return [
      this.#splice(
        place,
        place,
        lines.map((line, level) => this.#newline + ' '.repeat(indent + 2 * level) + line).join(''),
      ),
    ];
  }

  /** A node's tag and the spaces that set it apart, which are outside the node's range. Empty if there is no tag. */
  #tagOf(node: unknown): Span {
    if (!isNode(node) || !node.tag) return { start: startOf(node), end: startOf(node) };
    const lexemes = [...new Lexer().lex(this.#text.slice(0, startOf(node)))].filter((one) => !MARKERS.includes(one));
    const index = lexemes.findLastIndex((lexeme) => lexeme.startsWith('!'));
    const start = lexemes.slice(0, index).join('').length;
    const end = start + (lexemes[index]?.length ?? 0);
    const spaces = this.#text.slice(end).search(/[^ \t]|$/);
    return { start: spaces === 0 && this.#text[start - 1] === ' ' ? start - 1 : start, end: end + spaces };
  }

  #key(path: Path, quoted: boolean): string {
    return (quoted ? JSON.stringify : word)(String(path.at(-1)));
  }

  #column(offset: number): number {
    return offset - this.#text.lastIndexOf('\n', offset - 1) - 1;
  }

  /** A block value's range takes in the line breaks after it. */
  #contentEnd(offset: number): number {
    return this.#text.slice(0, offset).trimEnd().length;
  }

  #lineEnd(offset: number): number {
    const end = this.#contentEnd(offset);
    return end + this.#text.slice(end).search(/\r?\n|$/);
  }

  #splice(start: number, end: number, text: string): Splice {
    return { start, end: Math.min(end, this.#text.length), text };
  }
}
