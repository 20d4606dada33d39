import { at, type Json, type JsonObject } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import { fits, type UnknownKey } from '../../decode/decoder.ts';
import { isDatedPodField, pathInPodSpec } from '../../decode/since.ts';
import { suggestField, type Suggestion } from '../../decode/suggest.ts';
import { typeAt } from '../../decode/types.ts';
import { decodeAs, decodeJob, manifestValuesOf, typeOf } from '../../inventory/decoding.ts';
import { embeddingOf } from '../../inventory/embedded.ts';
import type { EvidenceRequest } from '../../inventory/evidence.ts';
import type { Context } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import { fateOf } from '../../kube/schema.ts';
import { wasEdited } from '../diff/edits.ts';
import { successorOf } from './successors.ts';

interface Candidate {
  unknown: UnknownKey;
  /** The stored job, or what was written if the key is only there. */
  document: JsonObject;
}

export interface UnknownField extends Candidate {
  suggestion: Suggestion | undefined;
  /** What the suggested field holds in the stored job. */
  present: Json | undefined;
}

/** The fields that only older releases read. A stored job that has one shows that its CRD is of those. */
const retiredKeysOf = (job: Job): UnknownKey[] =>
  manifestValuesOf(job).flatMap(({ path, value, type, parent }) =>
    parent && type && value !== null && fits(value, type) && successorOf(job, path, value)
      ? { path, value, parent }
      : [],
  );

const candidatesOf = memoize((job: Job): Candidate[] => {
  const written = job.written?.raw;
  const pruned = written ? decodeAs(job, written).unknown.filter(({ path }) => at(job.raw, ...path) === undefined) : [];
  return [
    ...[...decodeJob(job).unknown, ...retiredKeysOf(job)].map((unknown) => ({ unknown, document: job.raw })),
    ...pruned.map((unknown) => ({ unknown, document: written ?? {} })),
  ].filter(({ unknown: { path } }) => {
    // The status is the operator's own, and servers have added and retired metadata over the years.
    if (path[0] === 'status' || (path[0] === 'metadata' && job.stored)) return false;
    // Releases that share a version differ in their fields, and one that may be in use has this.
    if (
      job.operator.candidates.some(
        ({ decoding: { type }, detection: { isShownBy } }) => isShownBy && typeAt(type, path),
      )
    )
      return false;
    return !isDatedPodField(pathInPodSpec(typeOf(job), path) ?? []);
  });
});

function schemasFor(
  job: Job,
  { path }: UnknownKey,
): { request: EvidenceRequest & { type: 'schema' }; path: UnknownKey['path'] }[] {
  const inPodSpec = pathInPodSpec(typeOf(job), path);
  return [
    { request: { type: 'schema', apiVersion: job.ref.apiVersion, kind: job.ref.kind }, path },
    ...(inPodSpec
      ? [{ request: { type: 'schema', apiVersion: 'v1', kind: 'Pod' } as const, path: ['spec', ...inPodSpec] }]
      : []),
  ];
}

function isDeclared(job: Job, unknown: UnknownKey, { evidence }: Context): boolean {
  return schemasFor(job, unknown).some(({ request, path }) => {
    const schema = evidence.value(request);
    return schema !== undefined && fateOf(schema, path) === 'declared';
  });
}

const isReportedInOwner = (job: Job, { path }: UnknownKey, { inventory }: Context): boolean =>
  at(embeddingOf(job)?.raw, ...path) !== undefined && inventory.selected.some((one) => one === job.parent);

export const unknownFieldRequests = (job: Job): EvidenceRequest[] =>
  candidatesOf(job).flatMap(({ unknown }) => schemasFor(job, unknown).map(({ request }) => request));

export function unknownFieldsOf(job: Job, context: Context): UnknownField[] {
  return candidatesOf(job).flatMap(({ unknown, document }) => {
    if (isDeclared(job, unknown, context) || isReportedInOwner(job, unknown, context)) return [];
    const successor = successorOf(job, unknown.path, unknown.value);
    const suggestion: Suggestion | undefined = successor
      ? { reason: 'renamed', path: successor.path }
      : suggestField(unknown, document, typeOf(job));
    const present = suggestion && at(job.raw, ...suggestion.path);
    // The key is gone from the job, and someone has since set the real field.
    const isSuperseded =
      document !== job.raw &&
      present !== undefined &&
      at(document, ...(suggestion?.path ?? [])) === undefined &&
      wasEdited(job);
    return isSuperseded ? [] : { unknown, document, suggestion, present };
  });
}
