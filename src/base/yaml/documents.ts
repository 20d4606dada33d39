import { parseJson } from '../json/lossless.ts';
import { isList, isObject, listAt, type Json } from '../json/value.ts';
import {
  Allowance,
  OverAllowance,
  tooMany,
  tooManyValues,
  MAX_DOCUMENTS,
  MAX_OBJECT_VALUES,
  inMebibytes,
  MAX_NESTING,
  MAX_YAML_DOCUMENT_BYTES,
  SyntaxProblem,
  tooDeep,
  UnknownAlias,
} from './limits.ts';
import { parseYamlTree } from './syntax.ts';
import { type ValueOptions, yamlValue } from './value.ts';

export interface Span {
  start: number;
  end: number;
  /** No map in it repeats a key, so it need not be parsed again to look for one. Undefined if that is not known. */
  hasUniqueKeys?: boolean;
  isJson?: boolean;
}

/** A value and the text it came from. Only the span is kept: syntax trees are huge, and seldom needed again. */
export interface Parsed extends Span {
  value: Json;
  /** For a large List, the span of each item, so that one can be parsed again alone. */
  items?: Span[];
}

/** By their text: the documents and items that have been parsed before. */
export type KnownValues = ReadonlyMap<string, Json>;

interface Reading {
  allowance: Allowance;
  known: KnownValues | undefined;
}

const LARGE_LIST_BYTES = 256 * 1024;

/** Reads JSON or YAML as kubectl does. A broken document spoils none of the others. */
export function parseDocuments(text: string, known?: KnownValues): (Parsed | SyntaxProblem)[] {
  try {
    return (/^\s*[{[]/.test(text) && parseJsonStream(text)) || parseYamlStream(text, known);
  } catch (error) {
    if (error instanceof OverAllowance) return [error];
    throw error;
  }
}

/** Undefined if the text is not JSON after all: it may be YAML in flow style, and YAML's errors have positions. */
function parseJsonStream(text: string): (Parsed | SyntaxProblem)[] | undefined {
  const documents: Parsed[] = [];
  let [depth, start, itemStart, items, inItems] = [0, 0, 0, [] as Span[], false];
  // Commas and opening brackets, in the document and before its current item.
  let [values, valuesBefore] = [0, 0];
  const allowance = new Allowance();
  for (let offset = 0; offset < text.length; offset++) {
    const character = text.charAt(offset);
    if (character === '{' || character === '[') {
      if (depth === 0) [start, items, values, valuesBefore] = [offset, [], 0, 0];
      values++;
      if (depth === 1) inItems = /"items"\s*:\s*$/.test(text.slice(Math.max(0, offset - 40), offset));
      if (depth === 2) itemStart = offset;
      if (++depth > MAX_NESTING) return [tooDeep(offset)];
    } else if (depth === 0) {
      if (character > ' ') return undefined;
    } else if (character === ',') {
      values++;
    } else if (character === '"') {
      offset++;
      while (offset < text.length && text[offset] !== '"') offset += text[offset] === '\\' ? 2 : 1;
    } else if (character === '}' || character === ']') {
      const endsItem = --depth === 2 && inItems;
      if (depth === 0 || endsItem || (depth === 1 && text[start] === '[')) {
        if (values - valuesBefore > MAX_OBJECT_VALUES) throw tooManyValues(endsItem ? itemStart : start);
        allowance.spend({ values: values - valuesBefore, objects: 1 }, offset);
        valuesBefore = values;
      }
      if (endsItem) items.push({ start: itemStart, end: offset + 1, isJson: true });
      if (depth > 0) continue;
      try {
        const value = parseJson(text.slice(start, offset + 1));
        documents.push({
          value,
          start,
          end: offset + 1,
          isJson: true,
          ...(items.length === listAt(value, 'items').length && { items }),
        });
      } catch {
        return undefined;
      }
    }
  }
  if (depth === 0) return documents;
  return text.length > MAX_YAML_DOCUMENT_BYTES
    ? [new SyntaxProblem('the JSON ends too early', text.length)]
    : undefined;
}

/** What stands before nearly every value. Counting these takes a thousandth of the time of parsing. */
const BEFORE_VALUE = /[\n,[{]|[-?] (?=[-?] )/g;

function parseYamlStream(text: string, known?: KnownValues): (Parsed | SyntaxProblem)[] {
  const [allowance, starts] = [new Allowance(), [0]];
  for (const { index } of text.matchAll(/(?<=^|\n)\ufeff?---(?=\s|$)/g)) {
    if (starts.push(index) > MAX_DOCUMENTS + 1) throw tooMany('documents', MAX_DOCUMENTS, index);
  }
  for (const { index } of text.matchAll(BEFORE_VALUE)) allowance.spend({ values: 1 }, index);
  return starts.map((start, index) =>
    parseYamlSpan(text, { start, end: starts[index + 1] ?? text.length }, { allowance, known }),
  );
}

/** The text of the YAML document that `offset` is in. */
export function documentAt(text: string, offset: number): string {
  const end = text.indexOf('\n---', offset);
  return text.slice(text.lastIndexOf('\n---', offset - 1) + 1, end === -1 ? undefined : end);
}

function parseYamlSpan(text: string, span: Span, reading: Reading): Parsed | SyntaxProblem {
  try {
    const large = span.end - span.start > LARGE_LIST_BYTES ? parseLargeList(text, span, reading) : undefined;
    return large ?? parsePart(text, span, reading);
  } catch (error) {
    if (error instanceof OverAllowance) throw new OverAllowance(error.message, span.start);
    if (error instanceof SyntaxProblem) return new SyntaxProblem(error.message, span.start + error.offset);
    throw error;
  }
}

function parsePart(text: string, { start, end }: Span, { allowance, known }: Reading): Parsed {
  const earlier = known?.get(text.slice(start, end));
  if (earlier !== undefined) return { start, end, value: earlier };
  let hasUniqueKeys = true;
  const value = parseYaml(text.slice(start, end), { onRepeatedKey: () => (hasUniqueKeys = false), allowance });
  return { start, end, value, hasUniqueKeys };
}

export function parseYaml(text: string, options?: ValueOptions): Json {
  if (text.length > MAX_YAML_DOCUMENT_BYTES) {
    throw new SyntaxProblem(`this document is over the limit of ${inMebibytes(MAX_YAML_DOCUMENT_BYTES)}`, 0);
  }
  // What stands before the first `---` may be only a directive, which is no document.
  return /^%[^\n]*\s*$/.test(text) ? null : yamlValue(parseYamlTree(text), options);
}

/** A `kubectl get -o yaml` dump, one item at a time. Undefined if the items do not stand alone. */
function parseLargeList(text: string, span: Span, reading: Reading): Parsed | undefined {
  const { allowance } = reading;
  const document = text.slice(span.start, span.end);
  const heading = /^items:\r?\n(?=( *)- )/m.exec(document);
  if (!heading) return undefined;
  const from = heading.index + heading[0].length;
  const length = document.slice(from).search(/\n[^\s#-]/);
  const to = length === -1 ? document.length : from + length + 1;
  const starts: number[] = [];
  for (const { index } of document.slice(from, to).matchAll(new RegExp(`(?<=^|\\n)${heading[1] ?? ''}-\\s`, 'g'))) {
    allowance.spend({ objects: 1 }, 0);
    starts.push(span.start + from + index);
  }
  let itemStart = span.start;
  try {
    const envelope = parseYaml(document.slice(0, from) + document.slice(to), { allowance });
    const items = starts.map((start, index) => {
      itemStart = start;
      return parsePart(text, { start, end: starts[index + 1] ?? span.start + to }, reading);
    });
    const values = items.map(({ value }) => (isList(value) ? (value[0] ?? null) : null));
    return isObject(envelope) ? { ...span, value: { ...envelope, items: values }, items } : undefined;
  } catch (error) {
    if (!(error instanceof SyntaxProblem) || error instanceof OverAllowance) throw error;
    if (error instanceof UnknownAlias) return undefined;
    throw new SyntaxProblem(error.message, itemStart - span.start + error.offset);
  }
}
