import table from './kubernetes-types.json' with { type: 'json' };

const SCALARS = [
  'string',
  'bool',
  'int32',
  'int64',
  'float',
  'quantity',
  'intOrString',
  'time',
  'duration',
  'any',
] as const;

export type ScalarKind = (typeof SCALARS)[number];
export interface StructType {
  kind: 'struct';
  name: string;
  fields: ReadonlyMap<string, GoType>;
  /** Go ignores other keys, so they are mistakes. `open`: we do not know all the fields. `refused`: they fail decoding. */
  otherKeys?: 'open' | 'refused';
}
export interface ListType {
  kind: 'list';
  item: GoType;
  /** The items of one document that are known to have types of their own. */
  byIndex?: ReadonlyMap<number, GoType>;
}
export type GoType = { kind: ScalarKind } | ListType | { kind: 'map'; item: GoType } | StructType;

/**
 * Structs by name. A field's type is a scalar, a struct's name, `[]T` or `map[]T`; names that the table lacks are
 * Kubernetes' own. One key may name several fields, between spaces. The key `...` embeds another struct, and `*` gives
 * `otherKeys`.
 */
export type StructTable = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** The release whose API server the bundled table was generated from. */
export const BUNDLED_KUBERNETES = table.kubernetes;
export const ANY: GoType = { kind: 'any' };

type Resolver = (notation: string) => GoType;

function resolverFor(structs: StructTable, outer?: Resolver): Resolver {
  const resolved = new Map<string, GoType>(SCALARS.map((kind) => [kind, { kind }]));
  function fieldsOf(keys: string, notation: string): [string, GoType][] {
    if (keys === '*') return [];
    const type = resolve(notation);
    return keys === '...' && type.kind === 'struct' ? [...type.fields] : keys.split(' ').map((key) => [key, type]);
  }
  const resolve: Resolver = (notation) => {
    if (notation.startsWith('[]')) return { kind: 'list', item: resolve(notation.slice(2)) };
    if (notation.startsWith('map[]')) return { kind: 'map', item: resolve(notation.slice(5)) };
    const known = resolved.get(notation);
    if (known) return known;
    const declared = structs[notation];
    if (!declared) {
      if (outer) return outer(notation);
      throw new Error(`no type is named ${notation}`);
    }
    // Lazy fields keep start-up quick and let a struct refer to itself.
    let fields: Map<string, GoType> | undefined;
    const struct: StructType = {
      kind: 'struct',
      name: notation,
      otherKeys: declared['*'] as StructType['otherKeys'],
      get fields() {
        return (fields ??= new Map(Object.entries(declared).flatMap(([keys, type]) => fieldsOf(keys, type))));
      },
    };
    resolved.set(notation, struct);
    return struct;
  };
  return resolve;
}

export const kubernetesType = resolverFor(table.structs);

/** The type of a custom resource, whose `structs` must declare `Status` and the struct that `spec` names. */
export function resourceType(structs: StructTable, spec = 'Spec'): GoType {
  const Resource = { apiVersion: 'string', kind: 'string', metadata: 'ObjectMeta', spec, status: 'Status' };
  return resolverFor({ ...structs, Resource }, kubernetesType)('Resource');
}

export const itemType = ({ item, byIndex }: ListType, index: number): GoType => byIndex?.get(index) ?? item;

export function childType(type: GoType | undefined, step: string | number): GoType | undefined {
  if (type?.kind === 'struct') {
    return (
      (typeof step === 'string' ? type.fields.get(step) : undefined) ?? (type.otherKeys === 'open' ? ANY : undefined)
    );
  }
  if (type?.kind === 'list') return itemType(type, Number(step));
  if (type?.kind === 'map') return type.item;
  return type?.kind === 'any' ? type : undefined;
}

export function typeAt(root: GoType, path: readonly (string | number)[]): GoType | undefined {
  return path.reduce<GoType | undefined>(childType, root);
}

/** `root`, with what is known of one place in one document. */
export function withTypeAt(root: GoType, [step, ...rest]: readonly (string | number)[], type: GoType): GoType {
  if (step === undefined) return type;
  const child = withTypeAt(childType(root, step) ?? ANY, rest, type);
  if (typeof step === 'number') {
    const list: ListType = root.kind === 'list' ? root : { kind: 'list', item: ANY };
    return { ...list, byIndex: new Map(list.byIndex).set(step, child) };
  }
  const struct: StructType =
    root.kind === 'struct' ? root : { kind: 'struct', name: '', fields: new Map(), otherKeys: 'open' };
  return { ...struct, fields: new Map([...struct.fields, [step, child]]) };
}
