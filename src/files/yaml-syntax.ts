import { Composer, isAlias, Lexer, Parser, visit, type Alias, type CST, type Node } from 'yaml';
import { MAX_NESTING, SyntaxProblem, tooDeep } from './limits.ts';

export interface YamlTree {
  root: Node | null;
  /** The node that an alias stands for; any other node is its own. */
  resolve: (node: unknown) => unknown;
}

/** Parses one document, leaving every scalar a string. Offsets are into `text`. */
export function parseYamlTree(text: string): YamlTree {
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, resolveKnownTags: false });
  const [document] = composer.compose(tokens(text));
  if (!document) return { root: null, resolve: (node) => node };
  const [error] = document.errors;
  if (error)
    throw new SyntaxProblem(
      error.message.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase()),
      error.pos[0],
    );

  // The library's own look-up searches the document anew for each alias.
  let targets: Map<Alias, Node | undefined> | undefined;
  return {
    root: document.contents,
    resolve(node) {
      if (!isAlias(node)) return node;
      const target = (targets ??= aliasTargets(document.contents)).get(node);
      if (!target) throw new SyntaxProblem(`no anchor is named ${node.source}`, node.range?.[0] ?? 0);
      return target;
    },
  };
}

/** Feeds the parser by hand, to stop at the nesting limit rather than after the whole text. */
function* tokens(text: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_NESTING + 2) throw tooDeep(parser.offset);
  }
  yield* parser.end();
}

function aliasTargets(root: Node | null): Map<Alias, Node | undefined> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node | undefined>();
  visit(root, {
    Node(_key, node) {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return targets;
}
