// One cause gets one finding, however many rules see it and however many jobs suffer from it.
import { groupBy } from '../../base/collections.ts';
import { overlaps, samePath } from '../../base/json/path.ts';
import { ancestorsOf, type Job, withNested } from '../../inventory/job.ts';
import { type ObjectRef, ownersOf } from '../../kube/metadata.ts';
import { type Alike, causesByObject } from './causes.ts';
import { type Finding, type Rule, SEVERITIES } from './rule.ts';

const rankOf = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);

export function byUrgency(first: Finding, second: Finding): number {
  const reach = ({ impact, affected }: Finding): number =>
    (impact?.scope === 'operator' ? 1e9 : 0) + (affected?.length ?? 0);
  return rankOf(first) - rankOf(second) || reach(second) - reach(first);
}

/**
 * A finding gives way to one that is at least as severe, on the job or on an object that the job owns.
 * A fallback's finding also gives way to findings on the job's
 * parents and child jobs, to a note of a rule that it names, and to a note that says to wait.
 */
export function withoutSymptoms(findings: readonly Finding[], rules: readonly Rule[], jobs: readonly Job[]): Finding[] {
  const byId = new Map(rules.map((rule) => [rule.id, rule]));
  const byUid = new Map(jobs.map(({ ref }) => [ref.uid, ref]));
  const ownerOf = ({ raw }: Finding): ObjectRef[] =>
    raw ? ownersOf(raw).flatMap(({ uid }) => byUid.get(uid) ?? []) : [];
  const causesOn = causesByObject(findings, ownerOf);
  const order = new Map(findings.map((finding, index) => [finding, index]));
  const relatives = new Map(
    jobs
      .filter(({ parent, nested }) => parent ?? nested.length > 0)
      .map((job) => [job.ref, [...ancestorsOf(job), ...withNested(job)].map(({ ref }) => ref)]),
  );
  return findings.filter((symptom) => {
    const { yieldsTo = [], isFallback } = byId.get(symptom.rule) ?? {};
    const explains = (cause: Finding): boolean => {
      if (cause.explains?.includes(symptom.rule)) return true;
      if (symptom.standsAlone) return isAboutSameField(cause, symptom, yieldsTo, order);
      if (cause.rule === symptom.repeats) return samePath(cause.path ?? [], symptom.path ?? []);
      if (yieldsTo.includes(cause.rule)) return !!isFallback || rankOf(cause) <= rankOf(symptom);
      // Two fallbacks of one category would otherwise hide each other.
      if (!yieldsTo.includes(cause.category) || (isFallback && byId.get(cause.rule)?.isFallback)) return false;
      return rankOf(cause) <= rankOf(symptom) || (!!isFallback && cause.outlook === 'wait');
    };
    const objects = (isFallback && relatives.get(symptom.object)) || [symptom.object];
    const isExplainedBy = (causes: Alike): boolean =>
      causes.candidatesFor(symptom).some((cause) => cause !== symptom && explains(cause));
    return !objects.some((object) => causesOn.get(object)?.some(isExplainedBy));
  });
}

/** Of two that are equally severe, the earlier rule's stays. */
function isAboutSameField(
  cause: Finding,
  symptom: Finding,
  yieldsTo: readonly string[],
  order: ReadonlyMap<Finding, number>,
): boolean {
  if (!cause.path || !symptom.path || cause.object !== symptom.object || rankOf(cause) > rankOf(symptom)) return false;
  if (yieldsTo.includes(cause.rule) && overlaps(cause.path, symptom.path)) return true;
  const isFirst = rankOf(cause) < rankOf(symptom) || (order.get(cause) ?? 0) < (order.get(symptom) ?? 0);
  return samePath(cause.path, symptom.path) && isFirst;
}

export function mergeByCause(findings: readonly Finding[]): Finding[] {
  const groups = groupBy(findings, (finding) =>
    finding.mergeKey === undefined ? finding : `${finding.rule} ${finding.mergeKey}`,
  );
  return [...groups.values()].map((same) => {
    if (same.length === 1) return same[0];
    const worst = same.reduce((most, finding) => (rankOf(finding) < rankOf(most) ? finding : most));
    const [affected, seen] = [new Set<ObjectRef>(), new Set<unknown>()];
    for (const finding of same) {
      affected.add(finding.object);
      if (!seen.has(finding.affected)) finding.affected?.forEach((ref) => affected.add(ref));
      seen.add(finding.affected);
    }
    affected.delete(worst.object);
    return { ...worst, affected: [...affected] };
  });
}
