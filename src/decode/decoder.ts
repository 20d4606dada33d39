import type { Path } from '../base/json/path.ts';
import { isList, isNumeric, isObject, type Json } from '../base/json/value.ts';
import { parseDuration } from '../kube/duration.ts';
import { parseQuantity } from '../kube/quantity.ts';
import { isGoTime } from '../kube/time.ts';
import { type GoType, itemType, type StructType } from './types.ts';

export interface DecodeError {
  path: Path;
  value: Json;
  type: GoType;
}

export interface UnknownKey {
  path: Path;
  value: Json;
  parent: StructType;
}

export interface Decoded {
  faults: DecodeError[];
  unknown: UnknownKey[];
}

/** All the values that Go would reject and the keys that it would ignore: https://pkg.go.dev/encoding/json#Unmarshal */
export function decode(root: Json, rootType: GoType): Decoded {
  const result: Decoded = { faults: [], unknown: [] };
  const path: (string | number)[] = [];

  function visitChild(step: string | number, value: Json, type: GoType): void {
    path.push(step);
    visit(value, type);
    path.pop();
  }

  function visit(value: Json, type: GoType): void {
    if (!fits(value, type)) {
      result.faults.push({ path: [...path], value, type });
    } else if (type.kind === 'list' && isList(value)) {
      value.forEach((item, index) => visitChild(index, item, itemType(type, index)));
    } else if ((type.kind === 'map' || type.kind === 'struct') && isObject(value)) {
      for (const key of Object.keys(value)) {
        const item = value[key] ?? null;
        const fieldType = type.kind === 'map' ? type.item : type.fields.get(key);
        if (fieldType) visitChild(key, item, fieldType);
        else if (type.kind === 'struct' && type.otherKeys !== 'open')
          result.unknown.push({ path: [...path, key], value: item, parent: type });
      }
    }
  }

  visit(root, rootType);
  return result;
}

export function decodes(value: Json, type: GoType): boolean {
  return decode(value, type).faults.length === 0;
}

/** Whether the value itself is of this type, whatever it contains. Go takes null for anything. */
export function fits(value: Json, type: GoType): boolean {
  if (value === null) return true;
  switch (type.kind) {
    case 'any':
      return true;
    case 'string':
      return typeof value === 'string';
    case 'bool':
      return typeof value === 'boolean';
    case 'int32':
      return isInteger(value, 2 ** 31);
    case 'int64':
      return isInteger(value, 2 ** 63);
    case 'float':
      return isNumeric(value);
    case 'intOrString':
      return typeof value === 'string' || isInteger(value, 2 ** 31);
    case 'quantity':
      return parseQuantity(value) !== undefined;
    case 'time':
      return typeof value === 'string' && isGoTime(value);
    case 'duration':
      return typeof value === 'string' && parseDuration(value) !== undefined;
    case 'list':
      return isList(value);
    case 'map':
    case 'struct':
      return isObject(value);
  }
}

function isInteger(value: Json, limit: number): boolean {
  return isNumeric(value) && (typeof value === 'bigint' || Number.isInteger(value)) && value >= -limit && value < limit;
}
