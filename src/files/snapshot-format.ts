// The stored form of a snapshot, which docs/formats.md describes. Released versions of it must stay readable.
import { at, isList, isObject, type Json, type JsonObject } from '../base/json/value.ts';

export const SNAPSHOT_FORMAT = 'kubectl-mljob/snapshot';
export const SNAPSHOT_VERSION = 1;

/** Narrows a stored value, or throws. The stored types are inferred from these, and so from nothing in memory. */
type Field<Value> = (value: Json | undefined, name: string) => Value;
type Fields<Shape> = { [Key in keyof Shape]: Shape[Key] extends Field<infer Value> ? Value : never };

function field<Value>(wanted: string, accepts: (value: Json | undefined) => boolean): Field<Value> {
  return (value, name) => {
    if (!accepts(value)) throw new Error(`${name} is not ${wanted}`);
    return value as Value;
  };
}

const text = field<string>('a string', (value) => typeof value === 'string');
const time = field<string>('a time', (value) => typeof value === 'string' && !Number.isNaN(Date.parse(value)));
const flag = field<boolean>('true or false', (value) => typeof value === 'boolean');
const amount = field<number>('a number', (value) => typeof value === 'number');
const map = field<JsonObject>('a map', isObject);
const oneOf = <const Word extends string>(...words: Word[]): Field<Word> =>
  field(`one of ${words.join(', ')}`, (value) => words.some((word) => word === value));
const orNull =
  <Value>(inner: Field<Value>): Field<Value | null> =>
  (value, name) =>
    value === null || value === undefined ? null : inner(value, name);
const listOf =
  <Value>(inner: Field<Value>): Field<Value[]> =>
  (value, name) =>
    field<Json[]>('a list', isList)(value, name).map((item) => inner(item, `an item of ${name}`));
const record =
  <Shape extends Record<string, Field<unknown>>>(shape: Shape): Field<Fields<Shape>> =>
  (value, name) => {
    const entries = Object.entries(shape).map(([key, inner]) => [key, inner(at(map(value, name), key), key)]);
    return Object.fromEntries(entries) as Fields<Shape>;
  };

/** The first line. */
export const readHeader = record({
  format: oneOf(SNAPSHOT_FORMAT),
  version: amount,
  writtenBy: text,
  time,
  /** Null for all. */
  namespace: orNull(text),
  selection: record({ words: listOf(text), kinds: listOf(text), selector: text }),
  /** The kinds of job that were looked for, as `PLURAL.GROUP`. */
  kindsRead: listOf(text),
  /** Those that no module describes, once for each version. */
  otherKinds: listOf(record({ group: text, version: text, kind: text, plural: text, shortNames: listOf(text) })),
  /** The resources that could not be listed. */
  unread: listOf(record({ resource: text, why: oneOf('forbidden', 'failed') })),
  skipped: listOf(record({ what: text, reason: text })),
  failedConversions: listOf(
    record({ group: text, kind: text, why: text, service: orNull(record({ namespace: text, name: text })) }),
  ),
  incomplete: flag,
  servesNoKind: flag,
  hasLogs: flag,
  redactedValues: amount,
});

export const readObject = map;

/** The answer to one request. The items of a list follow it, a line each. */
export const readAnswer = record({
  request: map,
  state: oneOf('value', 'list', 'absent', 'unreadable'),
  value: orNull(map),
  reason: orNull(text),
});

/** The end of one container's log, or why it could not be read. */
export const readLog = record({
  ...{ namespace: text, pod: text, container: text, previous: flag },
  /** The bounds under which it was read. */
  ...{ maxLines: amount, maxBytes: amount },
  lines: listOf(text),
  reason: orNull(text),
});

/** The last line, without which a file that was cut and gzipped again would pass for whole. */
export const readEnd = record({ lines: amount });

export type StoredHeader = ReturnType<typeof readHeader>;
export type StoredAnswer = ReturnType<typeof readAnswer> & { items: JsonObject[] };
export type StoredLog = ReturnType<typeof readLog>;

export interface StoredSnapshot {
  header: StoredHeader;
  objects: JsonObject[];
  answers: StoredAnswer[];
  logs: StoredLog[];
}
