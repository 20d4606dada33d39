import { decode, type Decoded, type DecodeFault } from '../decode/decoder.ts';
import { pathInPodSpec, podFieldSince } from '../decode/since.ts';
import { memoize } from '../json/memoize.ts';
import { startsWith, type Path } from '../json/path.ts';
import { at, stringAt, type Json, type JsonObject } from '../json/value.ts';
import { trueCondition } from '../objects/conditions.ts';
import type { Job } from './job.ts';
import { typeLevels } from './operator-match.ts';

/** Decodes a version of the job as its operator would. In a version we do not know, only the templates are certain. */
export function decodeAs(job: Job, document: JsonObject): Decoded {
  const { faults, unknown } = decode(document, job.operator.profile.type);
  if (job.operator.knowsVersion) return { faults, unknown };
  const inTemplate = ({ path }: { path: Path }): boolean =>
    job.roles.some(({ template }) => startsWith(path, template));
  return { faults: faults.filter(inTemplate), unknown: unknown.filter(inTemplate) };
}

export const decodeJob = memoize((job: Job): Decoded => decodeAs(job, job.raw));

/** The release that added this Pod field, if the job's operator is certain to predate it and so to skip it. */
export function unknownToOperator(job: Job, path: Path): number | undefined {
  const inPodSpec = pathInPodSpec(job.operator.profile.type, path);
  const since = inPodSpec ? podFieldSince(inPodSpec) : 0;
  return since > typeLevels(job.operator).newest ? since : undefined;
}

/** The faults that the job's operator trips over. */
export const fatalFaults = memoize((job: Job): DecodeFault[] =>
  decodeJob(job).faults.filter(({ path }) => unknownToOperator(job, path) === undefined),
);

/** Whether this job stops its operator for every job of the kind. */
export function isBlocker(job: Job): boolean {
  return job.stored && job.operator.profile.decoding === 'list' && fatalFaults(job).length > 0;
}

/** Whether this is the Failed condition that the job's operator gives a job it cannot decode. */
export function isInvalidSpecCondition(job: Job, condition: Json): boolean {
  const reason = stringAt(condition, 'reason') ?? '';
  return (
    at(condition, 'type') === 'Failed' &&
    job.kind.profiles.some(({ invalidSpecReason }) => invalidSpecReason?.test(reason))
  );
}

export function isMarkedInvalid(job: Job): boolean {
  return isInvalidSpecCondition(job, trueCondition(job.raw, 'Failed') ?? null);
}
