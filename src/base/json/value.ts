import { paceGarbage } from '../garbage.ts';

/** Parsed JSON. Integers beyond 2^53 are bigints, so that none is rounded. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is Json[] {
  return Array.isArray(value);
}

export function isNumeric(value: unknown): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint';
}

/** The value at a path. Only own keys count, so `constructor` and `__proto__` are keys like any other. */
export function at(root: unknown, ...path: readonly (string | number)[]): Json | undefined {
  return follow(root, path);
}

// The hottest function of a large scan, hence one array for the path, and `hasOwn` only where it can matter.
function follow(root: unknown, path: readonly (string | number)[]): Json | undefined {
  // Every long pass over objects comes through here.
  paceGarbage();
  let value = root;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || Array.isArray(value) !== (typeof step === 'number'))
      return undefined;
    if (step === '__proto__' && !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string | number, unknown>)[step];
    // All else that a plain object inherits is a method.
    if (typeof value === 'function') return undefined;
  }
  return value as Json | undefined;
}

export function stringAt(root: unknown, ...path: readonly (string | number)[]): string | undefined {
  const value = follow(root, path);
  return typeof value === 'string' ? value : undefined;
}

export function numberAt(root: unknown, ...path: readonly (string | number)[]): number | undefined {
  const value = follow(root, path);
  return typeof value === 'number' ? value : undefined;
}

/** The object at a path, or an empty one. */
export function objectAt(root: unknown, ...path: readonly (string | number)[]): JsonObject {
  const value = follow(root, path);
  return isObject(value) ? value : {};
}

/** The list at a path, or an empty one. */
export function listAt(root: unknown, ...path: readonly (string | number)[]): Json[] {
  const value = follow(root, path);
  return isList(value) ? value : [];
}

export function stringsAt(root: unknown, ...path: readonly (string | number)[]): string[] {
  return listAt(root, ...path).filter((item) => typeof item === 'string');
}

/** Plain assignment would treat `__proto__` as the prototype. */
export function setKey(object: JsonObject, key: string, value: Json): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function omitKeys(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** Iterative, as the API server stores values nested deeper than our stack. */
export function deepEqual(first: Json | undefined, second: Json | undefined): boolean {
  const pending: [Json | undefined, Json | undefined][] = [[first, second]];
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [left, right] = pair;
    if (left === right) continue;
    if (isList(left) && isList(right) && left.length === right.length) {
      left.forEach((item, index) => pending.push([item, right[index]]));
    } else if (isObject(left) && isObject(right) && Object.keys(left).length === Object.keys(right).length) {
      for (const [key, item] of Object.entries(left)) pending.push([item, at(right, key)]);
    } else {
      return false;
    }
  }
  return true;
}

/** A copy fit for a report: whatever lies deeper than `depth` becomes an ellipsis. */
export function clipDepth(value: Json, depth = 32): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (depth === 0) return '…';
  if (isList(value)) return value.map((item) => clipDepth(item, depth - 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, clipDepth(item, depth - 1)]));
}
