import { isList, isObject, setKey, type Json, type JsonObject } from './value.ts';

/** As deep as a file may be, and well within the stack. */
const MAX_DEPTH = 200;

/**
 * Replaces each part of `object` that equals the same part of `model` by that part, so that it is in memory once and
 * can be recognised by identity. Neither may be changed afterwards. Gives the number of values that stay its own.
 */
export function shareParts(object: JsonObject, model: JsonObject): number {
  return shareKeys(object, model, 0);
}

/** The number of values that stay its own, which is 0 if the two are equal. */
function share(value: Json, model: Json | undefined, depth: number): number {
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return value === model ? 0 : 1;
  return isList(value)
    ? shareItems(value, isList(model) ? model : undefined, depth)
    : shareKeys(value, isObject(model) ? model : undefined, depth);
}

function shareItems(list: Json[], model: readonly Json[] | undefined, depth: number): number {
  let own = 0;
  for (let index = 0; index < list.length; index++) {
    const counterpart = model?.[index];
    const below = share(list[index] ?? null, counterpart, depth + 1);
    if (below === 0) list[index] = counterpart ?? null;
    own += below;
  }
  // Its places take memory even where they hold what is shared.
  return own === 0 && list.length === model?.length ? 0 : own + 1 + (list.length >> 3);
}

function shareKeys(object: JsonObject, model: JsonObject | undefined, depth: number): number {
  const modelKeys = model ? Object.keys(model) : [];
  let [own, index, isInOrder] = [0, 0, true];
  for (const key in object) {
    const inPlace = key === modelKeys[index++];
    const counterpart = model && (inPlace || Object.hasOwn(model, key)) ? model[key] : undefined;
    const below = share(object[key] ?? null, counterpart, depth + 1);
    if (below === 0) setKey(object, key, counterpart ?? null);
    own += below;
    isInOrder &&= inPlace;
  }
  return own === 0 && model && isInOrder && index === modelKeys.length ? 0 : own + 1 + (index >> 3);
}
