import type { Path } from '../base/json/path.ts';
import { isList, isObject, type Json } from '../base/json/value.ts';
import { type GoType, itemType, type StructType } from './types.ts';

export interface TypedValue {
  path: Path;
  value: Json;
  /** Undefined for a key that its struct lacks. */
  type: GoType | undefined;
  /** The struct that it is a field of, unless it is in a list or a map. */
  parent?: StructType;
}

/** Every value that the type describes, and the keys beside them that it does not. Parents come first. */
export function typedValuesIn(root: Json, rootType: GoType): TypedValue[] {
  const found: TypedValue[] = [];
  function visit(entry: TypedValue): void {
    found.push(entry);
    const { path, value, type } = entry;
    if (type?.kind === 'list' && isList(value)) {
      value.forEach((item, index) => visit({ path: [...path, index], value: item, type: itemType(type, index) }));
    } else if ((type?.kind === 'map' || type?.kind === 'struct') && isObject(value)) {
      for (const [key, item] of Object.entries(value)) {
        const typing = type.kind === 'map' ? { type: type.item } : { type: type.fields.get(key), parent: type };
        visit({ path: [...path, key], value: item, ...typing });
      }
    }
  }
  visit({ path: [], value: root, type: rootType });
  return found;
}

/** `Struct.field`, as the kinds' tables name a field. */
export const fieldIdOf = ({ parent, path }: Pick<TypedValue, 'parent' | 'path'>): string =>
  `${parent?.name ?? ''}.${String(path.at(-1))}`;
