import { itemOf, MAP, type TypeTable } from './type-table.ts';

/**
 * Roughly the characters that a table may take. `kubectl apply` keeps a copy of the policy in an annotation of at most
 * 256 KiB, and the index of the types must stay below the 100,000 of one expression.
 */
const BUDGET = 180_000;
/** The CEL around the names. */
const TYPE_OVERHEAD = 130;
const FIELD_OVERHEAD = 12;

/** `[]{}T` and `{}T`, of `[]{}T`. */
function wrappersOf(type: string): string[] {
  const item = itemOf(type);
  return item ? [type, ...wrappersOf(item)] : [];
}

const baseOf = (type: string): string => itemOf(wrappersOf(type).at(-1) ?? '') ?? type;

/** The shallowest structs that fit in a policy. The others must be maps, and may hold anything. */
export function withinBudget({ roots, structs }: TypeTable): TypeTable {
  const kept = new Map<string, ReadonlyMap<string, string>>();
  const reached = new Set(roots.values());
  const wrappers = new Set<string>();
  let room = BUDGET;
  // A set's iterator also visits what is added on the way.
  for (const name of reached) {
    const fields = structs.get(name);
    if (!fields) continue;
    // Each list or map type is a row of its own.
    const added = [...new Set([...fields.values()].flatMap(wrappersOf))].filter((type) => !wrappers.has(type));
    const size = added.reduce((sum, type) => sum + sizeOf(type, new Map([['item', type]])), sizeOf(name, fields));
    if (size > room) continue;
    room -= size;
    kept.set(name, fields);
    for (const type of added) wrappers.add(type);
    for (const type of fields.values()) reached.add(baseOf(type));
  }

  function shrunk(type: string): string {
    const base = baseOf(type);
    return structs.has(base) && !kept.has(base) ? `${type.slice(0, -base.length)}${MAP}any` : type;
  }
  const shrinkAll = (types: ReadonlyMap<string, string>): Map<string, string> =>
    new Map([...types].map(([key, type]) => [key, shrunk(type)]));
  return { roots: shrinkAll(roots), structs: new Map([...kept].map(([name, fields]) => [name, shrinkAll(fields)])) };
}

function sizeOf(name: string, fields: ReadonlyMap<string, string>): number {
  const sizes = [...fields].map(([key, type]) => FIELD_OVERHEAD + key.length + type.length);
  return sizes.reduce((sum, size) => sum + size, TYPE_OVERHEAD + 3 * name.length);
}
