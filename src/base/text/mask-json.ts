// Finds credentials in an object, by the key, env var or flag that each value stands under.
import { distance } from 'fastest-levenshtein';
import { parseJson, stringifyJson } from '../json/lossless.ts';
import type { Path } from '../json/path.ts';
import { at, deepEqual, isList, isObject, stringAt, type Json, type JsonObject } from '../json/value.ts';
import { memoize, memoizeText } from '../memoize.ts';
import { canBeCredential, credentialKindOf, type CredentialKind } from './credential-names.ts';
import { credentialsInText, MASK, maskText, type Span } from './mask-text.ts';

const MAX_DEPTH = 64;

/** What `parent` says of the value at `step`. */
function kindUnder(parent: Json | undefined, step: string | number): CredentialKind | undefined {
  if (typeof step === 'number') {
    const previous = stringAt(parent, step - 1) ?? '';
    const isFlag = /^--?[\w.-]+$/.test(previous) && !stringAt(parent, step)?.startsWith('--');
    return isFlag ? credentialKindOf(previous) : undefined;
  }
  if (at(parent, 'kind') === 'Secret' && (step === 'data' || step === 'stringData')) return 'password';
  const name = stringAt(parent, 'name') ?? stringAt(parent, 'Name');
  const isValueKey = /^(val|default)$/i.test(step) || distance(step.toLowerCase(), 'value') <= 2;
  if (name !== undefined && isValueKey) return credentialKindOf(name);
  // A map such as `secret: {secretName: hub}` has keys that speak for themselves.
  if (isObject(at(parent, step))) return undefined;
  // A volume's `secret` names one.
  if (name !== undefined && step === 'secret') return undefined;
  const isBesideEnvName = name !== undefined && /^[A-Z][A-Z\d_]*$/.test(name) && !/^(name|key)$/i.test(step);
  return (isBesideEnvName ? credentialKindOf(name) : undefined) ?? credentialKindOf(step);
}

/** Whether a value at this place, or one that is offered for it, would be a credential. */
export function credentialKindAt(document: Json | undefined, path: Path): CredentialKind | undefined {
  let parent = document;
  for (const step of path) {
    const kind = kindUnder(parent, step);
    if (kind) return kind;
    parent = at(parent, step);
  }
  return undefined;
}

/** Annotations such as last-applied-configuration hold whole objects as text. */
function embeddedJson(text: string): Json | undefined {
  try {
    return /^\s*(\{\s*|\[\s*\{?\s*)"/.test(text) ? parseJson(text) : undefined;
  } catch {
    return undefined;
  }
}

export interface Replacer {
  /** For a value that is a credential by the place where it stands. */
  credential: (value: Json) => Json;
  /** For any other string, keys included. */
  text: (text: string) => string;
}

export function mapScalars(value: Json, kind: CredentialKind | undefined, replace: Replacer, depth = 0): Json {
  if (value === null || typeof value === 'boolean') return value;
  if (depth > MAX_DEPTH) return MASK;
  const child = (item: Json, step: string | number): Json =>
    mapScalars(item, kind ?? kindUnder(value, step), replace, depth + 1);
  if (isList(value)) return value.map(child);
  // YAML reads an unquoted `{abc}` or `abc: def` as a map, whose keys are then part of the credential.
  const isMisread = kind && isObject(value) && Object.values(value).includes(null);
  if (isMisread) return replace.credential(value);
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [replace.text(key), child(item, key)]));
  }
  if (kind && canBeCredential(String(value), kind)) return replace.credential(value);
  if (typeof value !== 'string') return value;
  const embedded = embeddedJson(value);
  if (embedded === undefined) return replace.text(value);
  const masked = mapScalars(embedded, undefined, replace, depth + 1);
  return deepEqual(masked, embedded) ? value : stringifyJson(masked);
}

/** `NAME=a b` as a whole string is one assignment, where in a script the value would end at the space. */
export function wholeAssignment(text: string): Span | undefined {
  const [, name = '', rest = ''] = /^([A-Z][A-Z\d_]*|--[\w.-]+)=(.*)$/.exec(text) ?? [];
  const named = /\s(-|[|&;])|[;"']\s/.test(rest) ? undefined : credentialKindOf(name);
  return named && canBeCredential(rest, named) && !rest.includes('$') ? [name.length + 1, text.length] : undefined;
}

const maskString = memoizeText((text) => {
  const span = wholeAssignment(text);
  return span ? text.slice(0, span[0]) + MASK : maskText(text);
});

/** A copy with its credentials masked. `kind` is that of the place where the value stands. */
export function maskJson(value: Json, kind?: CredentialKind): Json {
  return mapScalars(value, kind, { credential: () => MASK, text: maskString });
}

export const spellingOf = (value: Json): string => (typeof value === 'string' ? value : stringifyJson(value));

/** Every credential in an object, to look for in text that may repeat it. */
export const credentialsIn = memoize((object: JsonObject): string[] => {
  const found = new Set<string>();
  const add = (credential: string): unknown => found.add(credential).add(JSON.stringify(credential).slice(1, -1));
  mapScalars(object, undefined, {
    credential: (value) => (add(spellingOf(value)), value),
    text: (text) => (credentialsInText(text).forEach(add), text),
  });
  return [...found];
});
