// An index of findings by the objects whose trouble they may explain.
import { groupBy } from '../../base/collections.ts';
import { type Path, toPointer } from '../../base/json/path.ts';
import { cached } from '../../base/memoize.ts';
import type { ObjectRef } from '../../kube/metadata.ts';
import type { Finding } from './rule.ts';

/** Findings that differ only in their object and path, as far as explaining another goes. */
export class Alike {
  #at: Map<string, Finding[]> | undefined;
  #below: Map<string, Finding> | undefined;

  constructor(private readonly findings: readonly Finding[]) {}

  /** If any of them explains the symptom, one of these does. Two of each, as one may be the symptom itself. */
  candidatesFor(symptom: Finding): Finding[] {
    const path = symptom.path ?? [];
    const any = this.findings.slice(0, 2);
    if (!symptom.standsAlone && !symptom.repeats) return any;
    const byPath = (this.#at ??= groupBy(this.findings, (one) => toPointer(one.path ?? [])));
    this.#below ??= new Map(this.findings.flatMap((one) => pointersTo(one.path ?? []).map((above) => [above, one])));
    const above = pointersTo(path).flatMap((pointer) => byPath.get(pointer)?.slice(0, 2) ?? []);
    return [...any, ...above, ...[this.#below.get(toPointer(path)) ?? []].flat()];
  }
}

const pointersTo = (path: Path): string[] => [...path, 0].map((_, length) => toPointer(path.slice(0, length)));

/** Thousands of findings may be about one job, or share one list of thousands of affected jobs. */
export function causesByObject(
  findings: readonly Finding[],
  ownerOf: (finding: Finding) => ObjectRef[],
): Map<ObjectRef, Alike[]> {
  const causes = new Map<ObjectRef, Alike[]>();
  const add = (objects: readonly ObjectRef[], same: readonly Finding[]): void => {
    const groups = groupBy(same, ({ rule, category, severity, outlook, explains }) =>
      [rule, category, severity, outlook, explains].join(),
    );
    const alike = [...groups.values()].map((group) => new Alike(group));
    for (const object of objects) cached(causes, object, () => []).push(...alike);
  };
  for (const [object, same] of groupBy(findings, ({ object }) => object)) add([object], same);
  const owned = findings.flatMap((finding) => ownerOf(finding).map((owner) => ({ owner, finding })));
  for (const [owner, same] of groupBy(owned, (one) => one.owner))
    add(
      [owner],
      same.map(({ finding }) => finding),
    );
  for (const [affected, same] of groupBy(findings, (finding) => finding.affected)) add(affected ?? [], same);
  return causes;
}
