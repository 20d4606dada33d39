import {
  Composer,
  isAlias,
  Lexer,
  Parser,
  visit,
  type Alias,
  CST,
  type Document,
  type Node,
  type YAMLError,
} from 'yaml';
import { paceGarbage } from '../garbage.ts';
import { joinUnderIndented, MARKERS } from './lenient.ts';
import {
  MAX_DENSE_TOKENS,
  MAX_NESTING,
  MAX_YAML_TOKENS,
  SyntaxProblem,
  tooDeep,
  tooManyTokens,
  UnknownAlias,
} from './limits.ts';

/** The parser makes garbage faster than any other pass. */
const GARBAGE_PAUSE_MS = 30;

export interface YamlTree {
  root: Node | null;
  /** The node that an alias stands for; any other node is its own. */
  resolve: (node: unknown) => unknown;
}

/** Parses one document, leaving every scalar a string. Offsets are into `text`. */
export function parseYamlTree(text: string): YamlTree {
  let { document, error } = compose(text);
  const filled = error && composeWithVariables(text);
  if (filled) [document, error] = [filled, undefined];
  if (error) {
    const joined = joinUnderIndented(text);
    if (joined !== text) ({ document, error } = compose(joined));
    if (error) throw pastingProblem(text, error.pos[0]) ?? new SyntaxProblem(syntaxMessage(error), error.pos[0]);
    refoldQuotes(document?.contents ?? null, text);
  }
  const root = document?.contents ?? null;

  // The library's own look-up searches the document anew for each alias.
  let targets: Map<Alias, Node | undefined> | undefined;
  return {
    root,
    resolve(node) {
      if (!isAlias(node)) return node;
      const target = (targets ??= aliasTargets(root)).get(node);
      if (!target)
        throw new UnknownAlias('no anchor has this name; quote a value that starts with *', node.range?.[0] ?? 0);
      return target;
    },
  };
}

/** What copying from a web page or a chat leaves at the place of an error. The parser's own message would not show it. */
function pastingProblem(text: string, offset: number): SyntaxProblem | undefined {
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  if (line.startsWith('```'))
    return new SyntaxProblem('this is a Markdown code fence; remove the lines of ```', offset);
  return /(^ *-?|:)\u00a0/.test(line)
    ? new SyntaxProblem('this line has a no-break space (U+00A0); replace it with a plain space', offset)
    : undefined;
}

/** Without the text that the library quotes after a colon, which may be a Secret's. The line number shows the place. */
function syntaxMessage({ message }: YAMLError): string {
  return message.replace(/(?<=\S): .*/s, '').replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());
}

function compose(text: string): { document: Document.Parsed | undefined; error: YAMLError | undefined } {
  // The library makes an Error for each fault, and a text may have one in every byte. Their stacks are most of the cost.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    const [document] = new Composer({ schema: 'failsafe', uniqueKeys: false, resolveKnownTags: false }).compose(
      tokens(text),
    );
    // kubectl takes a comment straight after a closing quote or bracket.
    const error = document?.errors.find(({ message }) => !message.startsWith('Comments must be separated'));
    return { document: error ? undefined : document, error };
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/**
 * The braces of `${NAME}` within `{…}`, and of `{NAME}/rest`, are syntax to YAML. They are hidden from the parser, and
 * every offset stays.
 */
function composeWithVariables(text: string): Document.Parsed | undefined {
  const hidden = text.replace(/(?<=\$)\{([\w.:=-]+)\}|(?<!\{)\{(\w+)\}(?=[^\s,\]}])/g, '\ue000$1$2\ue001');
  const { document, error } = hidden === text ? { document: undefined, error: undefined } : compose(hidden);
  if (!document || error) return undefined;
  visit(document, {
    Scalar(_key, node) {
      node.value = node.source = node.source?.replace(/\ue000([\w.:=-]+)\ue001/g, '{$1}');
    },
  });
  return document;
}

/** Joining lines changed the spaces in quoted text, so that is read again from the original. */
function refoldQuotes(root: Node | null, original: string): void {
  visit(root, {
    Scalar(_key, node) {
      if (!node.range || (node.type !== 'QUOTE_DOUBLE' && node.type !== 'QUOTE_SINGLE')) return;
      const type = node.type === 'QUOTE_DOUBLE' ? 'double-quoted-scalar' : 'single-quoted-scalar';
      const source = original.slice(node.range[0], node.range[1]);
      node.value = node.source = CST.resolveAsScalar(
        { type, offset: 0, indent: 0, source },
        false,
        () => undefined,
      ).value;
    },
  });
}

/** Feeds the parser by hand, to stop at a limit rather than after the whole text. */
function* tokens(text: string): Generator<CST.Token> {
  const parser = new Parser();
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    const limit = 2 * count > parser.offset ? MAX_DENSE_TOKENS : MAX_YAML_TOKENS;
    if (!MARKERS.includes(lexeme) && ++count > limit) throw tooManyTokens(limit);
    paceGarbage(GARBAGE_PAUSE_MS);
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
