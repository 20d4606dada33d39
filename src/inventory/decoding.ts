import { startsWith, type Path } from '../base/json/path.ts';
import { at, stringAt, type Json, type JsonObject } from '../base/json/value.ts';
import { memoize } from '../base/memoize.ts';
import { decode, fits, type Decoded, type DecodeError } from '../decode/decoder.ts';
import { pathInPodSpec, podFieldSince } from '../decode/since.ts';
import { typeAt, withTypeAt, type GoType } from '../decode/types.ts';
import { typedValuesIn, type TypedValue } from '../decode/walk.ts';
import type { Decoding, OperatorProfile } from '../kinds/kind.ts';
import { trueCondition } from '../kube/conditions.ts';
import { embeddedAt, isEmbedded } from './embedded.ts';
import type { Job } from './job.ts';
import { typeLevels } from './operator-match.ts';
import { isManifest, placeholderForField, placeholderOf } from './placeholders.ts';

export const typeOf = memoize((job: Job): GoType => {
  const { profile } = job.operator;
  const own = profile.decoding.typeOf?.(job.raw) ?? profile.decoding.type;
  return job.embedded.reduce((type, { path, profile: { decoding } }) => withTypeAt(type, path, decoding.type), own);
});

export interface DecodedJob extends Decoded {
  /** The values of a manifest that would be faults, were they not placeholders. */
  unfilled: DecodeError[];
}

/** Decodes a version of the job as its operator would. In a version we do not know, only the templates are certain. */
export function decodeAs(job: Job, document: JsonObject): DecodedJob {
  const decoded = decode(document, typeOf(job));
  const {
    decoding: { placeholder },
  } = job.operator.profile;
  const misfits = decoded.faults.filter(
    ({ path, value }) => !(isEmbedded(job, path) && typeof value === 'string' && placeholder?.test(value)),
  );
  const isUnfilled = ({ path, value }: DecodeError): boolean =>
    // `cpu:` on a line of its own, below a key that takes no map, is the same value as `{cpu}`.
    placeholderForField(job, value) !== undefined && (typeof value === 'string' || !job.origin?.isBlock(path));
  const [unfilled, faults] = [misfits.filter(isUnfilled), misfits.filter((fault) => !isUnfilled(fault))];
  const unknown = decoded.unknown.filter(({ path }) => !placeholderOf(job, path.at(-1)));
  if (job.operator.knowsVersion) return { faults, unknown, unfilled };
  const inTemplate = ({ path }: { path: Path }): boolean =>
    pathInPodSpec(typeOf(job), path) !== undefined ||
    job.roles.some(({ template, composed }) => !composed && startsWith(path, template));
  return { faults: faults.filter(inTemplate), unknown: unknown.filter(inTemplate), unfilled };
}

export const decodeJob = memoize((job: Job): DecodedJob => decodeAs(job, job.raw));

/** Every value of a manifest but its status, with its type. Empty for a stored job. */
export const manifestValuesOf = memoize((job: Job): TypedValue[] =>
  isManifest(job) ? typedValuesIn(job.raw, typeOf(job)).filter(({ path }) => path[0] !== 'status') : [],
);

/** How the operator that reads this part of the job decodes it. */
export const decodingAt = (job: Job, path: Path): Decoding => (embeddedAt(job, path) ?? job.operator).profile.decoding;

/** Whether what is, or is not, at this path depends on a placeholder or a kustomize patch. */
export const awaitsValue = (job: Job, path: Path): boolean =>
  (!!job.origin?.isPatched && at(job.raw, ...path) === undefined) ||
  [at(job.raw, ...path), ...path].some((text) => placeholderOf(job, text)) ||
  decodeJob(job).unfilled.some((one) => startsWith(path, one.path));

/** The release that added this Pod field, if the job's operator is certain to predate it and so to skip it. */
export function unknownToOperator(job: Job, path: Path): number | undefined {
  const inPodSpec = pathInPodSpec(typeOf(job), path);
  const since = inPodSpec ? podFieldSince(inPodSpec) : 0;
  return since > typeLevels(job.operator).newest ? since : undefined;
}

/** A release that may be the one in use, and whose type for this field does take the value. */
export function tolerantRelease(job: Job, { path, value }: DecodeError): OperatorProfile | undefined {
  return job.operator.candidates.find(({ decoding: { type } }) => {
    const field = typeAt(type, path);
    return field !== undefined && field.kind !== 'any' && fits(value, field);
  });
}

/** The faults that the job's operator trips over. */
export const fatalDecodeErrors = memoize((job: Job): DecodeError[] =>
  decodeJob(job).faults.filter(
    (fault) =>
      !isEmbedded(job, fault.path) && unknownToOperator(job, fault.path) === undefined && !tolerantRelease(job, fault),
  ),
);

/** Whether this job stops its operator for every job of the kind. */
export function isBlocker(job: Job): boolean {
  return job.stored && job.operator.profile.decoding.scope === 'list' && fatalDecodeErrors(job).length > 0;
}

/** Whether this is the Failed condition that the job's operator gives a job it cannot decode. */
export function isInvalidSpecCondition(job: Job, condition: Json): boolean {
  const reason = stringAt(condition, 'reason') ?? '';
  return (
    at(condition, 'type') === 'Failed' &&
    job.kind.profiles.some(({ decoding: { invalidSpecReason } }) => invalidSpecReason?.test(reason))
  );
}

export function isMarkedInvalid(job: Job): boolean {
  return isInvalidSpecCondition(job, trueCondition(job.raw, 'Failed') ?? null);
}
