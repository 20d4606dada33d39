import type { Path } from '../base/json/path.ts';
import { stringAt, type JsonObject } from '../base/json/value.ts';
import type { DuplicateKey } from '../base/yaml/duplicates.ts';
import type { WrittenEntry } from '../base/yaml/spelling.ts';
import type { JobKind, JobState, OperatorProfile, Role } from '../kinds/kind.ts';
import { trueCondition } from '../kube/conditions.ts';
import type { ObjectRef } from '../kube/metadata.ts';

/** The text that an object was read from. */
export interface Origin {
  position: (path: Path) => { file: string; line: number };
  /** The same for two paths that a YAML alias leads to the same text. Undefined if the file has no anchors. */
  nodeId: (path: Path) => string | undefined;
  spelling: (path: Path) => string | undefined;
  entries: (path: Path) => WrittenEntry[] | undefined;
  /** Whether the map there is written as lines, and not in braces. */
  isBlock: (path: Path) => boolean;
  /** A kustomize patch for the object was read too, and may add what it lacks. */
  isPatched?: boolean;
  duplicateKeys: () => DuplicateKey[];
}

/** Which operator serves a job, as far as the signs go. */
export interface OperatorMatch {
  /** The likeliest of the candidates. */
  profile: OperatorProfile;
  candidates: readonly OperatorProfile[];
  /** What narrowed the candidates, if anything did: `its pods' labels`. */
  basis: string | undefined;
  /** False if the job's API version is one that no profile describes. */
  knowsVersion: boolean;
}

export interface JobPod {
  raw: JsonObject;
  role: Role | undefined;
  /** The workloads between the pod and the job, the pod's own owner first. */
  via: readonly JsonObject[];
}

/** A job as its author wrote it, before any server or operator had it. */
export interface Written {
  raw: JsonObject;
  /** `owner`: the job that created it holds what it submitted. */
  from: 'manifest' | 'last-applied' | 'owner';
  origin?: Origin;
}

/** A job of another kind that a job holds, with the operator that would be handed it. */
export interface Embedded {
  path: Path;
  raw: JsonObject;
  kind: JobKind;
  profile: OperatorProfile;
}

export interface Job {
  raw: JsonObject;
  ref: ObjectRef;
  kind: JobKind;
  operator: OperatorMatch;
  roles: readonly Role[];
  state: JobState;
  /** False for a manifest, to which checks of live state do not apply. */
  stored: boolean;
  /** Whatever it owns directly, among the objects that were read. */
  children: readonly JsonObject[];
  /** The pods that it answers for. Those of a nested job are that job's, unless it is a plain copy of this one's templates. */
  pods: readonly JobPod[];
  /** The job that created it, and those that it created. */
  parent: Job | undefined;
  nested: Job[];
  /** The schedules and templates that it was made from. For one of those, the jobs that it made, the newest first. */
  makers: Job[];
  runs: Job[];
  embedded: readonly Embedded[];
  /** False if pods could not be read, so that having none means nothing. */
  podsKnown: boolean;
  origin: Origin | undefined;
  written: Written | undefined;
}

export const isFinished = (job: Job): boolean => job.state === 'Succeeded' || job.state === 'Failed';

/** Whether its parent answers for its pods. */
export const isCopy = (job: Job): boolean => job.parent?.operator.profile.pods.ownsNestedPods === true;

/** Its own pods, and those of the jobs that it owns. */
export function allPodsOf(job: Job): JsonObject[] {
  if (job.kind.makes) return job.kind.makes.namedBy ? [] : job.runs.flatMap(allPodsOf);
  return [...job.pods.map(({ raw }) => raw), ...job.nested.filter((nested) => !isCopy(nested)).flatMap(allPodsOf)];
}

/** A maker has no pods, so its newest run that has some stands for it. */
export const latestRunOf = (job: Job): Job => job.runs.find((run) => allPodsOf(run).length > 0) ?? job;

export const ancestorsOf = ({ parent }: Job): Job[] => (parent ? [parent, ...ancestorsOf(parent)] : []);
export const withNested = (job: Job): Job[] => [job, ...job.nested.flatMap(withNested)];
export const outermostOf = (job: Job): Job => ancestorsOf(job).at(-1) ?? job;

/** The operator's own words for what is wrong. */
export function statusMessageOf({ raw, operator }: Job): string | undefined {
  const condition = trueCondition(raw, 'Failed') ?? trueCondition(raw, 'ReplicaFailure');
  return [
    [stringAt(condition, 'reason'), stringAt(condition, 'message')].filter(Boolean).join(': '),
    operator.profile.status.message?.(raw),
    stringAt(raw, 'status', 'message'),
    stringAt(raw, 'status', 'reason'),
  ].find(Boolean);
}
