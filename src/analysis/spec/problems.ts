// What is wrong with a spec that decodes.
import { uniqueBy } from '../../base/collections.ts';
import { itemsAt, overlaps, samePath, startsWith, toPointer, type Path } from '../../base/json/path.ts';
import { at, stringAt } from '../../base/json/value.ts';
import type { Audience } from '../../base/text/quoter.ts';
import { awaitsValue, decodeJob, fatalDecodeErrors } from '../../inventory/decoding.ts';
import { allPodsOf, isCopy, isFinished, type Job } from '../../inventory/job.ts';
import { isManifest } from '../../inventory/placeholders.ts';
import { podsIn, rolesWithoutPods, suppliedVolumesOf, wholeTemplateOf } from '../../inventory/roles.ts';
import type { Problem, Role } from '../../kinds/kind.ts';
import { podProblems } from '../../kinds/shared/pod-validation.ts';
import { type SplitItem, splitItemsIn } from '../../kinds/shared/split-items.ts';
import { pathInJob } from '../../kinds/shared/templates.ts';
import { mountsOf } from '../../kube/containers.ts';
import { isTerminating } from '../../kube/metadata.ts';

/** Doubtful, as a client library may set the name. */
function missingName(job: Job): Problem[] {
  if (!isManifest(job) || ['name', 'generateName'].some((key) => at(job.raw, 'metadata', key))) return [];
  const summary = 'The job has no name, so the API server rejects it.';
  return [{ path: ['metadata', 'name'], summary, remedy: 'Set metadata.name or generateName.', doubtful: true }];
}

/** Where a job breaks its operator's own rules. */
export function jobProblemsOf(job: Job): Problem[] {
  const {
    decoding: { validate },
  } = job.operator.profile;
  if (!validate || !job.operator.knowsVersion || isCopy(job)) return [];
  if (job.state === 'Succeeded' || isTerminating(job.raw)) return [];
  const hasStarted = job.stored && !job.kind.makes && (job.state === 'Running' || allPodsOf(job).length > 0);
  // What seems to be missing may stand beside its place under a misspelt key, which is the finding to make.
  const mayBeMisspelt = (path: Path): boolean =>
    at(job.raw, ...path) === undefined &&
    decodeJob(job).unknown.some((key) => samePath(key.path.slice(0, -1), path.slice(0, -1)));
  return [...missingName(job), ...validate(job.raw, job.roles)].filter(
    ({ path, despitePods }) =>
      (!hasStarted || (despitePods && !isFinished(job))) &&
      !fatalDecodeErrors(job).some((fault) => overlaps(fault.path, path)) &&
      !mayBeMisspelt(path) &&
      !awaitsValue(job, path),
  );
}

/** Why the API server will reject the pods of the roles that have none. Paths are in the job. */
export function templateProblemsOf(job: Job, audience: Audience): (Problem & { role: Role })[] {
  if (isFinished(job) || isTerminating(job.raw)) return [];
  const problems = rolesWithoutPods(job).flatMap((role) => {
    const template = wholeTemplateOf(job, role);
    // What seems to be missing may be there under a misspelt key, which is the finding to make.
    const hasStrayKey = decodeJob(job).unknown.some(({ path }) => startsWith(path, role.template));
    if (!template || hasStrayKey) return [];
    return podProblems(template, suppliedVolumesOf(job), audience).map((problem) => ({
      ...problem,
      role,
      path: pathInJob(role, problem.path),
      fix: problem.fix && !role.composed ? { ...problem.fix, path: pathInJob(role, problem.fix.path) } : undefined,
    }));
  });
  const splits = splitItemsOf(job);
  const isSettled = ({ path }: Problem): boolean =>
    !awaitsValue(job, path) && !splits.some(({ halves }) => halves.some((half) => startsWith(path, half)));
  return uniqueBy([...splits, ...problems.filter(isSettled)], ({ path }) => toPointer(path));
}

/** List items that a stray dash has cut in two. Paths are in the job. */
export const splitItemsOf = (job: Job): (SplitItem & { role: Role })[] =>
  rolesWithoutPods(job).flatMap((role) =>
    splitItemsIn(wholeTemplateOf(job, role) ?? null).map((split) => ({
      ...split,
      role,
      path: pathInJob(role, split.path),
      halves: split.halves.map((half) => pathInJob(role, half)),
    })),
  );

// https://cloud.google.com/kubernetes-engine/docs/how-to/cloud-storage-fuse-csi-driver-sidecar
const FOR_INJECTED_SIDECAR = /^gke-gcsfuse-(buffer|cache|tmp)$/;

export function unmountedVolumesOf(job: Job, role: Role): { role: Role; name: string; path: Path }[] {
  const template = wholeTemplateOf(job, role);
  const volumes = itemsAt(template ?? null, 'spec', 'volumes');
  // A misspelt volumeMounts is the finding to make.
  if (!template || volumes.length === 0 || decodeJob(job).unknown.length > 0) return [];
  if (decodeJob(job).unfilled.some(({ type }) => type.kind === 'list' || type.kind === 'struct')) return [];
  const mounts = [template, ...podsIn(job, role).slice(0, 1)].flatMap(mountsOf);
  const mounted = new Set([...mounts.map(({ item }) => item.name), ...suppliedVolumesOf(job)]);
  return volumes
    .filter(({ item }) => !mounted.has(item.name) && !FOR_INJECTED_SIDECAR.test(stringAt(item, 'name') ?? ''))
    .map(({ item, path }) => ({ role, name: stringAt(item, 'name') ?? '', path: pathInJob(role, path) }));
}
