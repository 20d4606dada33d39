/** The path of every subtree, the root included. */
export function pathsIn(value, path = []) {
  const children =
    value && typeof value === 'object' ? (Array.isArray(value) ? [...value.entries()] : Object.entries(value)) : [];
  return [path, ...children.flatMap(([step, child]) => pathsIn(child, [...path, step]))];
}

export const REMOVED = Symbol('removed');

/** A copy with one subtree replaced, or taken out if the replacement is `REMOVED`. */
export function replaceAt(root, [step, ...rest], replacement) {
  if (step === undefined) return replacement;
  const child = replaceAt(root[step], rest, replacement);
  if (Array.isArray(root)) return child === REMOVED ? root.toSpliced(step, 1) : root.with(step, child);
  return Object.fromEntries(Object.entries({ ...root, [step]: child }).filter(([, value]) => value !== REMOVED));
}
