// Where each value stands in a JSON text. The YAML parser could tell too, at thirty times the cost.
import type { Path } from './path.ts';

interface Place {
  /** Of the value's key, if it has one. */
  offset: number;
  /** The text of a number, a boolean or null. */
  literal?: string;
  children?: Map<string | number, Place>;
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s"[\]{},:]+/g;

export class JsonOutline {
  readonly #root: Place = { offset: 0 };
  readonly hasUniqueKeys: boolean = true;

  /** `text` is one valid JSON value. */
  constructor(text: string) {
    const open: { children: Map<string | number, Place>; isList: boolean }[] = [];
    let keyed: Place | undefined = this.#root;
    for (const { 0: token, index: offset } of text.matchAll(TOKEN)) {
      if (token === '}' || token === ']') {
        open.pop();
        continue;
      }
      const [parent, place]: [(typeof open)[number] | undefined, Place] = [open.at(-1), keyed ?? { offset }];
      if (!keyed && parent && !parent.isList) {
        const key = token.includes('\\') ? (JSON.parse(token) as string) : token.slice(1, -1);
        if (parent.children.has(key)) this.hasUniqueKeys = false;
        parent.children.set(key, (keyed = place));
        continue;
      }
      keyed = undefined;
      if (parent?.isList) parent.children.set(parent.children.size, place);
      if (token === '{' || token === '[')
        open.push({ children: (place.children = new Map<string | number, Place>()), isList: token === '[' });
      else if (!token.startsWith('"')) place.literal = token;
    }
  }

  /** The place of the path, or else that of its deepest ancestor, without a literal. */
  find(path: Path): Pick<Place, 'offset' | 'literal'> {
    let place = this.#root;
    for (const step of path) {
      const child = place.children?.get(step);
      if (!child) return { offset: place.offset };
      place = child;
    }
    return place;
  }
}
