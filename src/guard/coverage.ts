// What the guard of a kind checks, and what it leaves out.
import { toDotted, type Path } from '../base/json/path.ts';
import { memoize } from '../base/memoize.ts';
import { count, listed } from '../base/text/phrases.ts';
import { childType, type GoType } from '../decode/types.ts';
import type { JobKind } from '../kinds/kind.ts';
import { MAX_DEPTH } from './cel-walk.ts';
import { withinBudget } from './table-budget.ts';
import { depthOf, itemOf, SERVER_FIELDS, typeTableOf, type TypeTable } from './type-table.ts';

const wholeTable = memoize((kind: JobKind): TypeTable => typeTableOf(kind));

/** The types that the kind's policy holds. */
export const guardedTypes = memoize((kind: JobKind): TypeTable => withinBudget(wholeTable(kind)));

function stepInto({ structs }: TypeTable, type: string | undefined, step: string | number): string | undefined {
  return type === undefined ? undefined : (itemOf(type) ?? structs.get(type)?.get(String(step)));
}

export function isChecked(kind: JobKind, version: string, path: Path): boolean {
  if (kind.isBuiltIn || path.length > MAX_DEPTH) return false;
  const table = guardedTypes(kind);
  const type = path.reduce((parent, step) => stepInto(table, parent, step), table.roots.get(version));
  return type !== undefined && type !== 'any';
}

/** Each completes "Not checked: …". `served` are the versions that a cluster has. */
export function gapsOf(kind: JobKind, served?: readonly string[]): string[] {
  const [whole, table] = [wholeTable(kind), guardedTypes(kind)];
  const disputed = [...whole.roots.keys()]
    .filter((version) => served?.includes(version) ?? true)
    .flatMap((version) => {
      const fields = disputedFields(kind, version);
      return fields.length > 0 ? `${listed(fields, 8)} in ${version}, where its operators differ` : [];
    });
  const unknown = served?.filter((version) => !whole.roots.has(version)) ?? [];
  const omitted = [...whole.structs.keys()].filter((name) => !table.structs.has(name));
  const embedded = new Set(
    kind.profiles.flatMap(({ decoding: { embeds } }) => (embeds ? toDotted(embeds).replace('["*"]', '[*]') : [])),
  );
  return [
    ...disputed,
    ...[...embedded].map((path) => `the job inside ${path}, for which its own kind needs a guard`),
    ...(unknown.length > 0 ? [`jobs written as ${listed(unknown, 3, 'or')}, whose types are not known`] : []),
    ...(depthOf(table, MAX_DEPTH + 1) > MAX_DEPTH ? [`values that are more than ${MAX_DEPTH} levels deep`] : []),
    ...(omitted.length > 0
      ? [`the fields of ${count(omitted.length, 'type')} for which a policy has no room: ${listed(omitted)}`]
      : []),
  ];
}

/** Those that only a less likely operator of this version reads, or that two read as different types. */
function disputedFields(kind: JobKind, version: string): string[] {
  const table = wholeTable(kind);
  const found = new Set<string>();
  const seen = new Map<GoType, Set<string>>();
  const places = kind.profiles
    .filter((profile) => profile.version === version)
    .map(({ decoding: { type } }) => ({ type, name: table.roots.get(version), path: [] as Path }));
  for (const { type, name, path } of places) {
    if (type.kind === 'any') continue;
    if (name === undefined || name === 'any') {
      found.add(toDotted(path).replaceAll('["*"]', '[*]'));
      continue;
    }
    // Inside a PodSpec, the table lacks only what every operator ignores.
    if (seen.get(type)?.has(name) || (type.kind === 'struct' && type.name === 'PodSpec')) continue;
    seen.set(type, (seen.get(type) ?? new Set<string>()).add(name));
    for (const step of type.kind === 'struct' ? type.fields.keys() : ['*']) {
      const child = childType(type, step);
      if (!child || (path.length === 0 && SERVER_FIELDS.includes(step))) continue;
      places.push({ type: child, name: stepInto(table, name, step), path: [...path, step] });
    }
  }
  return [...found];
}

export const describeGap = (gap: string): string => `Not checked: ${gap}.`;
