import { isAlias, isMap, isNode, isScalar, isSeq, type Pair, type Scalar, type YAMLMap } from 'yaml';
import { isNumeric, setKey, type Json, type JsonObject } from '../json/value.ts';
import { type Allowance, MAX_ALIASED_VALUES, MAX_FILE_BYTES, MAX_NESTING, SyntaxProblem, tooDeep } from './limits.ts';
import { resolvePlain } from './scalars.ts';
import type { YamlTree } from './syntax.ts';

const TAG = 'tag:yaml.org,2002:';

export const offsetOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);

export interface ValueOptions {
  onRepeatedKey?: () => void;
  /** The file's, which pays for what aliases expand to. */
  allowance?: Allowance;
}

/** The JSON that kubectl would send for this document. */
export function yamlValue(tree: YamlTree, { onRepeatedKey, allowance }: ValueOptions = {}): Json {
  let aliasedValues = 0;
  let aliasedText = 0;

  function spend(node: unknown): void {
    allowance?.spend({ values: 1 }, offsetOf(node));
    aliasedText += isScalar(node) ? String(node.value).length : 0;
    if (++aliasedValues > MAX_ALIASED_VALUES || aliasedText > MAX_FILE_BYTES) {
      throw new SyntaxProblem(`aliases expand past the limit of ${MAX_ALIASED_VALUES} values`, offsetOf(node));
    }
  }

  function convert(written: unknown, depth: number, inAlias: boolean): Json {
    const node = tree.resolve(written);
    const aliased = inAlias || isAlias(written);
    if (aliased) spend(node);
    if (isScalar(node)) return scalarValue(node);
    if (!isSeq(node) && !isMap(node)) return null;
    if (depth > MAX_NESTING) throw tooDeep(offsetOf(written));
    if (isSeq(node)) return node.items.map((item) => convert(item, depth + 1, aliased));
    const object: JsonObject = {};
    for (const { pair, merged } of pairsOf(node, tree, spend)) {
      const key = keyOf(pair, tree);
      if (Object.hasOwn(object, key)) onRepeatedKey?.();
      setKey(object, key, convert(pair.value, depth + 1, aliased || merged));
    }
    return object;
  }

  return convert(tree.root, 1, false);
}

/**
 * A map's pairs with its merge keys spelt out, such that the last of a name wins. In go-yaml v2 a merge also beats the
 * keys above it, and of several merged maps the first wins: https://github.com/go-yaml/yaml/blob/v2.4.0/decode.go
 */
export function* pairsOf(
  map: YAMLMap,
  tree: YamlTree,
  onMerge: (node: unknown) => void = () => undefined,
  depth = 0,
): Generator<{ pair: Pair; merged: boolean }> {
  if (depth > MAX_NESTING) throw tooDeep(offsetOf(map));
  for (const pair of map.items) {
    if (!isScalar(pair.key) || pair.key.type !== 'PLAIN' || pair.key.source !== '<<') {
      yield { pair, merged: depth > 0 };
      continue;
    }
    for (const source of (isSeq(pair.value) ? pair.value.items : [pair.value]).map(tree.resolve).reverse()) {
      if (!isMap(source)) throw new SyntaxProblem('<< needs a map or a list of maps', offsetOf(pair.key));
      onMerge(source);
      yield* pairsOf(source, tree, onMerge, depth + 1);
    }
  }
}

export function keyOf(pair: Pair, tree: YamlTree): string {
  const node = tree.resolve(pair.key);
  const key = isScalar(node) ? scalarValue(node) : null;
  if (typeof key !== 'object') return String(key);
  const hint = isMap(node) ? '; if this is a {{ template }}, render it or quote it' : '';
  throw new SyntaxProblem(`a key must be a string${hint}`, offsetOf(pair.key));
}

/** A key as it was typed, where `keyOf` gives what kubectl makes of it: `N`, not `false`. */
export function typedKeyOf(pair: Pair, tree: YamlTree): string {
  const node = tree.resolve(pair.key);
  return (isScalar(node) && !node.tag ? node.source : undefined) ?? keyOf(pair, tree);
}

export function scalarValue(node: Scalar): Json {
  const text = node.source ?? '';
  const tag = node.tag?.startsWith(TAG) ? node.tag.slice(TAG.length) : node.tag;
  if (tag === 'binary') return Buffer.from(text, 'base64').toString();
  const typed = tag === 'int' || tag === 'float' || tag === 'bool' || tag === 'null';
  if (!typed && (tag !== undefined || node.type !== 'PLAIN')) return text;
  const value = resolvePlain(text);
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new SyntaxProblem(`${text} has no JSON form, so kubectl rejects the file; quote the value`, offsetOf(node));
  }
  const suitsTag = { int: isNumeric(value), float: isNumeric(value), bool: typeof value === 'boolean', null: !value };
  if (typed && !suitsTag[tag]) throw new SyntaxProblem(`the value is not a !!${tag}`, offsetOf(node));
  return value;
}
