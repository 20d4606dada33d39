import { isMap, isSeq, type Pair, type YAMLMap } from 'yaml';
import type { Path } from '../json/path.ts';
import { memoize } from '../memoize.ts';
import type { YamlTree } from './syntax.ts';
import { keyOf, pairsOf } from './value.ts';

export interface Located {
  /** As written, so it may be an alias. */
  node: unknown;
  /** The key and value, unless the node is a list item or the root. */
  pair?: Pair;
  /** False if the path leaves the document; the node is then its deepest ancestor. */
  exact: boolean;
}

const pairsByKey = memoize((tree: YamlTree) =>
  memoize(
    (map: YAMLMap) => new Map<Path[number], Pair>([...pairsOf(map, tree)].map(({ pair }) => [keyOf(pair, tree), pair])),
  ),
);

export function locate(tree: YamlTree, path: Path): Located {
  let found: Located = { node: tree.root, exact: true };
  for (const step of path) {
    const parent = tree.resolve(found.node);
    const pair = isMap(parent) ? pairsByKey(tree)(parent).get(step) : undefined;
    const item = isSeq(parent) && typeof step === 'number' ? parent.items[step] : undefined;
    if (!pair && !item) return { ...found, exact: false };
    found = { node: pair ? pair.value : item, pair, exact: true };
  }
  return found;
}
