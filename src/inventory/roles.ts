// Which roles of a job have yet to start, and the pods that the operator would make for them.
import { startsWith, type Path } from '../base/json/path.ts';
import { at, deepEqual, isObject, type JsonObject, listAt, objectAt, omitKeys, stringAt } from '../base/json/value.ts';
import { memoize } from '../base/memoize.ts';
import type { Role } from '../kinds/kind.ts';
import { templateOf } from '../kinds/shared/templates.ts';
import { decodeJob } from './decoding.ts';
import { allPodsOf, type Job } from './job.ts';

export const podsIn = (job: Job, role: Role): JsonObject[] =>
  job.pods.filter((pod) => pod.role === role).map(({ raw }) => raw);

/** A run that got pods from the same template shows that they can be made. */
const hasMadePods = (maker: Job, role: Role): boolean =>
  maker.runs.some((run) =>
    run.pods.some(
      (pod) =>
        pod.role?.name === role.name &&
        deepEqual(at(templateOf(run.raw, pod.role), 'spec'), at(templateOf(maker.raw, role), 'spec')),
    ),
  );

/** The roles that should have pods, and have none. */
export const rolesWithoutPods = memoize((job: Job): Role[] => {
  if (job.kind.makes) return job.roles.filter((role) => role.replicas !== 0 && !hasMadePods(job, role));
  const started = new Set(job.pods.map(({ role }) => role));
  // Pods that cannot be told apart may be any role's.
  if (started.has(undefined) || allPodsOf(job).length > job.pods.length) return [];
  if (job.stored && !job.podsKnown && job.state !== 'Pending') return [];
  return job.roles.filter((role) => !started.has(role) && role.replicas !== 0 && !(role.onDemand && started.size > 0));
});

/** The role's template, if it is all that the pod is made from and every part of it can be read. */
export function wholeTemplateOf(job: Job, role: Role): JsonObject | undefined {
  const template = templateOf(job.raw, role);
  if (role.partial || job.kind.isGeneric || !isObject(template)) return undefined;
  const { faults } = decodeJob(job);
  return faults.some(({ path }) => role.composed ?? startsWith(path, role.template)) ? undefined : template;
}

export function isOverwritten({ operator }: Job, role: Role, path: Path): boolean {
  return operator.candidates.some(({ pods: { overwrites } }) =>
    overwrites.some(
      (overwrite) =>
        startsWith(path, overwrite.path) &&
        (overwrite.roles?.some((name) => name.toLowerCase() === role.name.toLowerCase()) ?? true),
    ),
  );
}

export const suppliedVolumesOf = (job: Job): string[] => [
  ...new Set(job.operator.candidates.flatMap(({ pods: { suppliedVolumes } }) => suppliedVolumes?.(job.raw) ?? [])),
];

/** Nothing in it depends on the job's name, so jobs with the same template share one dry-run. */
export function podToCreate(job: Job, role: Role): JsonObject | undefined {
  const template = wholeTemplateOf(job, role);
  if (!template || decodeJob(job).unfilled.length > 0) return undefined;
  const written = objectAt(template, 'spec');
  const spec = omitKeys(
    written,
    Object.keys(written).filter((key) => isOverwritten(job, role, ['spec', key])),
  );
  const own = listAt(spec, 'volumes');
  const supplied = suppliedVolumesOf(job).filter((name) => !own.some((volume) => stringAt(volume, 'name') === name));
  const [labels, annotations] = [
    objectAt(template, 'metadata', 'labels'),
    objectAt(template, 'metadata', 'annotations'),
  ];
  return {
    ...{ apiVersion: 'v1', kind: 'Pod', metadata: { generateName: PROBE_PREFIX, labels, annotations } },
    spec: { ...spec, volumes: [...own, ...supplied.map((name) => ({ name, emptyDir: {} }))] },
  };
}

export const PROBE_PREFIX = 'mljob-probe-';

/** The roles that lack pods now, and not only until another has got somewhere. */
export const rolesDue = (job: Job): Role[] => rolesWithoutPods(job).filter(({ staged }) => !staged);

/** How many of the role's pods must run at once. */
export const minReplicasOf = ({ replicas = 1, minReplicas, onDemand }: Role): number =>
  Math.min(replicas, minReplicas ?? (onDemand ? 1 : replicas));
