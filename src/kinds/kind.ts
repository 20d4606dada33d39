import type { GoType } from '../decode/types.ts';
import type { Path } from '../json/path.ts';
import type { Json, JsonObject } from '../json/value.ts';

/** A resource of the API, by the names that users and URLs call it. */
export interface ResourceName {
  kind: string;
  group: string;
  plural: string;
  shortNames?: readonly string[];
}

/** One kind of ML job. Everything that depends on who reads the job is in its profiles. */
export interface JobKind extends ResourceName {
  /** Newest API version first; within a version, the likeliest operator first. */
  profiles: readonly [OperatorProfile, ...OperatorProfile[]];
}

export type JobState = 'Pending' | 'Created' | 'Running' | 'Restarting' | 'Suspended' | 'Succeeded' | 'Failed';

/** How one family of operator releases treats one API version of a kind. */
export interface OperatorProfile {
  /** As shown to users: `mpi-operator v0.2–v0.3`. */
  operator: string;
  version: string;
  type: GoType;
  /** `list`: it decodes all jobs at once, so one bad job stops it. `object`: a bad job fails alone. */
  decoding: 'list' | 'object';
  /** The range of Kubernetes 1.N whose Pod types these releases were built with. */
  kubernetesTypes: { oldest: number; newest: number };
  /** The pod labels that hold the job's name and the role. */
  labels: { job: string; role?: string };
  /** Matches its image, and the name under which it appears in managedFields. */
  program?: RegExp;
  /** The reason of the Failed condition that it gives a job it cannot decode. */
  invalidSpecReason?: RegExp;
  /** It writes the spec back through its own types, which erases the fields it does not know. */
  rewritesSpec?: boolean;
  /** It never writes a status, so a missing one means nothing. */
  statusless?: boolean;
  /** What stands between the job and its pods. */
  workloads: readonly WorkloadKind[];
  /** The other kinds that it creates for a job, besides pods. A repair that cannot list these takes no risks. */
  creates: readonly string[];
  /** What a change to the spec does: it applies to pods made afterwards, or replaces the running ones. */
  onEdit: 'new-pods' | 'restart';
  roles: (job: JsonObject) => Role[];
  state: (job: JsonObject, pods: readonly JsonObject[]) => JobState;
  /** Whether another controller has been put in charge of this job. */
  isManagedElsewhere?: (job: JsonObject) => boolean;
  overwrites: readonly Overwrite[];
  sharedTemplate?: SharedTemplate;
}

export type WorkloadKind = 'Job' | 'StatefulSet' | 'Deployment' | 'ReplicaSet';

export interface Role {
  name: string;
  /** Where its PodTemplateSpec is in the job. */
  template: Path;
  /** Undefined if the job's value cannot be read. */
  replicas: number | undefined;
  /** For operators that set the GPUs themselves, whatever the template says. */
  gpusPerPod?: number;
}

/** A template field that the operator replaces on purpose. */
export interface Overwrite {
  /** Within the template. A number matches that list index only, and `*` any step. */
  path: Path;
  roles?: readonly string[];
  /** Whether the pod has just what the operator would put there. Anything else is still a fault. */
  explains: (context: OverwriteContext) => boolean;
  /** Completes "the operator …". */
  does: string;
  /** What to do about it. `{role}` stands for the path of the role in the job. */
  instead: string;
}

export interface OverwriteContext {
  job: JsonObject;
  role: Role;
  /** The pod, or the workload's template. */
  pod: Json;
  actual: Json | undefined;
}

/** A template in a ConfigMap that the operator merges into every job's own. */
export interface SharedTemplate {
  /** Where the ConfigMap is; the kind's CRD, if it can be read, may say. */
  locate: (crd: JsonObject | undefined) => { namespace: string; name: string };
  key: string;
  /** Where the PodTemplateSpec is in that key's document. */
  template: Path;
  /** Why the merge loses this field for a job with this template of its own, if it is known to. */
  mergeLoss: (path: Path, ownTemplate: Json | undefined) => string | undefined;
}
