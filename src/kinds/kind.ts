import type { Edit } from '../base/json/changes.ts';
import type { Path } from '../base/json/path.ts';
import type { Json, JsonObject } from '../base/json/value.ts';
import type { Outlook } from '../base/outlook.ts';
import type { GoType } from '../decode/types.ts';
import { CommandLine, type Version } from '../kube/command-line.ts';
import type { ResourceName, WorkloadKind } from '../kube/resources.ts';
import type { Editing } from './editing.ts';
import type { Making } from './making.ts';

/** One kind of ML job. Everything that depends on who reads the job is in its profiles. */
export interface JobKind extends ResourceName {
  /** Newest API version first; within a version, the likeliest operator first. */
  profiles: readonly [OperatorProfile, ...OperatorProfile[]];
  /** For tables, where `kind` alone would be taken for another. */
  displayName?: string;
  /** Its objects never run; jobs are made from them. They are checked, but listed only when named or invalid. */
  isTemplate?: boolean;
  /** Set if its objects make jobs. Such a kind is a template too. */
  makes?: Making;
  /** Another kind has its name. Where a word must mean one kind, it means that one. */
  yieldsName?: boolean;
  /** Kubernetes' own: the API server decodes it, and no operator has to be installed. */
  isBuiltIn?: boolean;
  /** No module describes it. All that is known comes from its objects' shape and its CRD. */
  isGeneric?: boolean;
}

export type JobState =
  'Pending' | 'Created' | 'Scheduled' | 'Running' | 'Restarting' | 'Suspended' | 'Succeeded' | 'Failed';

/** How one family of operator releases treats one API version of a kind. */
export interface OperatorProfile {
  /** As shown to users: `mpi-operator v0.2–v0.3`. */
  operator: string;
  version: string;
  decoding: Decoding;
  detection: Detection;
  pods: Pods;
  status: Status;
  editing: Editing;
}

type Facet = 'decoding' | 'detection' | 'pods' | 'status';
type Differences = Partial<Omit<OperatorProfile, Facet>> & { [Key in Facet]?: Partial<OperatorProfile[Key]> };

/** Other releases of an operator, told by how each facet differs. `editing` is given whole. */
export const variant = (base: OperatorProfile, own: Differences): OperatorProfile => ({
  ...base,
  ...own,
  decoding: { ...base.decoding, ...own.decoding },
  detection: { ...base.detection, ...own.detection },
  pods: { ...base.pods, ...own.pods },
  status: { ...base.status, ...own.status },
});

/** What it makes of a stored job. */
export interface Decoding {
  /**
   * `list`: it decodes all jobs at once, so one bad job stops it. `object`: a bad job fails alone. `server`: the API
   * server decodes the job, and stores no bad one.
   */
  scope: 'list' | 'object' | 'server';
  type: GoType;
  /** For a job whose own contents decide its type. */
  typeOf?: (job: JsonObject) => GoType;
  /** Where it holds a whole job of another kind, which it creates without checking. `*` is any list item. */
  embeds?: Path;
  /** The exceptions: embedded kinds, as `plural.group`, that its webhook does check. */
  checksEmbedded?: readonly string[];
  /** Text that it replaces with a value of its own. It spans from a string's first placeholder to its last. */
  placeholder?: RegExp;
  /** The range of Kubernetes 1.N whose Pod types these releases were built with. */
  kubernetesTypes: { oldest: number; newest: number };
  /** The reason of the Failed condition that it gives a job it cannot decode. */
  invalidSpecReason?: RegExp;
  /** It writes the spec back through its own types, which erases the fields it does not know. */
  rewritesSpec?: boolean;
  crdDefaults?: readonly CrdDefault[];
  /** Unset if its CRD has no schema to speak of. */
  crdRules?: CrdRules;
  /** By `Struct.field`. */
  renamed?: Readonly<Record<string, Successor>>;
  /** Where the job breaks the operator's own rules. */
  validate?: (job: JsonObject, roles: readonly Role[]) => Problem[];
}

/**
 * What the newest CRD demands beyond types, for manifests that are checked without it. A key is a `Struct` or a
 * `Struct.field`, and its value a piece of an OpenAPI schema.
 */
export type CrdRules = Readonly<Record<string, JsonObject>>;

/** The field that newer releases read in place of another. */
export interface Successor {
  /** From the struct that had the old field. */
  path: Path;
  /** The old value in the new field's form. Undefined if only its author can tell. By default it is the same. */
  convert?: (value: Json) => Json | undefined;
}

/** The signs that these releases serve a job. */
export interface Detection {
  /** The pod labels that hold the job's name and the role. */
  labels: { job: string; role?: string };
  /** Matches its image, and the name under which it appears in managedFields. */
  imagePattern?: RegExp;
  /** The label value by which it marks a kind's pods, where kinds share their labels. */
  signature?: (kind: string) => string;
  /** Whether the job uses something that only these releases have. */
  isShownBy?: (job: JsonObject) => boolean;
  /** The ConfigMap with its settings, in its own namespace. */
  configMap?: (operator: CommandLine) => string;
  /** Why an operator that was started this way leaves the job alone. */
  excludes?: (operator: CommandLine, job: JsonObject, configMap: JsonObject | undefined) => Exclusion | undefined;
}

export interface Exclusion {
  by: 'namespace' | 'kind' | 'labels' | 'api-version';
  /** The flag, variable or other setting that limits the operator. */
  setting: string;
  /** The namespaces, kinds, labels or versions that it does serve. */
  served: readonly string[];
}

/** A field that the operator expects its CRD to give a default. */
export interface CrdDefault {
  /** Index 0 stands for any list item. */
  path: Path;
  /** The first release of the operator that does. */
  since: Version;
  /** Completes "without it, the operator …". */
  otherwise: string;
}

/** What it creates for a job. */
export interface Pods {
  /** What stands between the job and its pods. */
  workloads: readonly WorkloadKind[];
  /** The kinds of job that it creates. */
  nests?: readonly string[] | 'any';
  /** Those jobs are plain copies of the job's templates, so their pods count as the job's own. */
  ownsNestedPods?: boolean;
  /** Its pods may lack an owner, and are then known by their labels. */
  findsPodsByLabel?: boolean;
  /** The other kinds that it creates for a job, besides pods. A repair that cannot list these takes no risks. */
  creates: readonly string[];
  /** `owned` is what the job owns directly. */
  roles: (job: JsonObject, owned?: readonly JsonObject[]) => Role[];
  /** How many of the role's pods should be running now, where the job's status tells that better than `replicas`. */
  podsDue?: (job: JsonObject, role: Role, owned: readonly JsonObject[]) => number | undefined;
  /** For pods, or a workload's template, whose role no single label names. */
  roleOf?: (pod: JsonObject, roles: readonly Role[], job: JsonObject) => Role | undefined;
  /** Volumes that it adds, which a template may mount without declaring them. */
  suppliedVolumes?: (job: JsonObject) => readonly string[];
  /** The container that does the job's work, if that is not simply the first. */
  mainContainer?: string;
  /** How its pods depend on one another. Unset if each works alone. */
  peers?: (job: JsonObject) => Peers | undefined;
  /** Whether an autoscaler may give it more pods than its replicas. */
  isAutoscaled?: (job: JsonObject) => boolean;
  launch?: (job: JsonObject) => Launch;
  /** How many of the job's pods must fit on nodes at once, if it asks for gang scheduling. */
  gangSize?: (job: JsonObject) => number | undefined;
  /** The job's field that names the gang scheduler's queue. */
  gangQueue?: Path;
  overwrites: readonly Overwrite[];
  /** A cause that shows only in all of a pod's losses together. Paths are within the template. */
  explainLoss?: (path: Path, allLost: readonly Path[], role: Role) => Explanation | undefined;
  sharedTemplate?: SharedTemplate;
  /** Objects that the job names outside its templates, and cannot start without. */
  requires?: (job: JsonObject) => SharedSource[];
}

/** What it writes back to the job. */
export interface Status {
  state: (job: JsonObject, pods: readonly JsonObject[]) => JobState;
  /** Its own account of what is wrong, where that is neither a condition nor `status.message`. */
  message?: (job: JsonObject) => string | undefined;
  /** What it reports as wrong with a job that has not ended. */
  complaints?: (job: JsonObject) => Complaint[];
  /** The fields of the status, dotted, that hold the time at which the job ended, if not `completionTime`. */
  endFields?: readonly string[];
  /** What a failed job's status means. */
  explainFailure?: (job: JsonObject) => FailureAccount | undefined;
  /** The setting that would have kept a failed job's pods, as a sentence. */
  keepPods?: (job: JsonObject) => string | undefined;
  /** The reason of its event about a pod's exit code. */
  exitEventReason?: string;
  /** The reason of its event about restarting a part of the job, where the status keeps no count. */
  restartEventReason?: string;
  /** How often it has started the whole job anew. */
  retries?: (job: JsonObject) => Retries | undefined;
  /** The fields of the spec that have a finished job deleted, besides `ttlSecondsAfterFinished`. */
  timeToLive?: readonly Path[];
  /** The reasons of its events about pods that it cannot create, besides `FailedCreate`. */
  rejectionReasons?: RegExp;
  /** The locks of the operator's own that the job waits for. */
  awaitedLocks?: (job: JsonObject) => Lock[];
  /** How its webhook rejects pods by design, until another pod of the job has a node. */
  expectedRejection?: RegExp;
  /** The status says that the work has not begun, whatever the state and the pods. */
  awaitsStart?: (job: JsonObject) => boolean;
  /** It never writes a status, so a missing one means nothing. */
  statusless?: boolean;
  /** Whether another controller has been put in charge of this job. */
  isManagedElsewhere?: (job: JsonObject) => boolean;
  /** What each of its finalizers waits for, and what is left behind without it. */
  finalizers?: Readonly<Record<string, string>>;
}

export interface Complaint extends Explanation {
  /** The operator's own word for it. */
  reason: string;
  said: string | undefined;
  /** The job does not work, and will not until it is changed. */
  isBroken?: boolean;
  outlook?: Outlook;
}

export interface Lock {
  name: string;
  /** The jobs of the same kind that hold it, as `namespace/name`. */
  holders: string[];
}

/** One pod starts the ranks in the others, and its log holds the output of them all. */
export interface Launch {
  /** In lower case. */
  launcher: string;
  /** The roles whose pods get ranks, in that order and in lower case. */
  hosts: readonly string[];
  ranksPerPod: number;
  /** The field that sets it, if the launcher refuses to start more ranks. */
  slotsField?: Path;
}

export interface Peers {
  /** Whom a pod cannot work without: every other pod, those of its own role, or the leader alone. */
  needs: 'all' | 'role' | 'leader';
  /** The roles that the other pods connect to, in lower case. */
  leaders?: readonly string[];
  /** The pods that cannot join again once the job is under way. */
  irreplaceable?: 'all' | 'leader';
}

export interface FailureAccount {
  summary?: string;
  remedy?: string;
  outlook?: Outlook;
  /** The setting that ended the job. */
  path?: Path;
  /** More of the operator's own words than its status message. */
  details?: string;
  /** The operator stopped pods that were at work, so their exits are no cause. */
  stopsPods?: boolean;
}

export interface Retries {
  count: number;
  limit?: number;
  /** What has just failed, if the operator is waiting to try it again. */
  awaited?: 'submission';
}

export interface Role {
  name: string;
  /** Where its PodTemplateSpec is in the job; for a composed one, where most of its fields are. */
  template: Path;
  composed?: ComposedTemplate;
  /** The operator fills in much of the template, so a missing field is no error. */
  partial?: boolean;
  /** Its pods come and go as the job runs, so `replicas` is only a first guess. */
  onDemand?: boolean;
  /** It starts only after another role has, or has ended. */
  staged?: boolean;
  /** The job's other pods can do useful work while this role lacks some. */
  isDispensable?: boolean;
  /** How many of the role's pods the job needs, if not all. */
  minReplicas?: number;
  /** Undefined if the job's value cannot be read. */
  replicas: number | undefined;
  /** A field that is 0, and by which some releases of the operator multiply the replicas. */
  zeroFactor?: Path;
  /** For operators that set the GPUs themselves, whatever the template says. */
  gpusPerPod?: number;
}

/** A template that the operator builds from fields all over the job. */
export interface ComposedTemplate {
  template: JsonObject;
  /** Which field of the job each part comes from. */
  sources: readonly { from: Path; to: Path }[];
}

export interface Explanation {
  summary: string;
  remedy: string;
}

/** Something in a job that keeps it from working. */
export interface Problem extends Explanation {
  path: Path;
  /** The job gets its pods all the same, so having them does not clear it. */
  despitePods?: boolean;
  /** It may be meant, or depend on the operator's release. */
  doubtful?: boolean;
  /** The likely repair. */
  fix?: Edit<Json>;
}

/** A template field that the operator replaces on purpose. */
export interface Overwrite {
  /** Within the template. A number matches that list index only, and `*` any step. */
  path: Path;
  roles?: readonly string[];
  /** Whether the pod has just what the operator would put there. Anything else is still a lost setting. */
  explains: (context: OverwriteContext) => boolean;
  /** Completes "the operator …". */
  does: string;
  /** What to do about it; `{role}` stands for the role's path in the job. Unset if the setting is still in force. */
  instead?: string;
}

export interface OverwriteContext {
  job: JsonObject;
  role: Role;
  /** The pod, or the workload's template. */
  pod: Json;
  path: Path;
  /** The same place in `pod`, whose lists may be in another order. */
  actualPath: Path;
  wanted: Json | undefined;
  actual: Json | undefined;
}

/** An object that holds a template. With `key`, it is a ConfigMap and the document is that key's text. */
export interface SharedSource {
  resource: ResourceName;
  namespace?: string;
  name: string;
  key?: string;
  /** The field of the job that names it, if the job cannot start without it. */
  requiredBy?: Path;
  /** It need not exist. */
  optional?: boolean;
}

/** A template elsewhere that the operator merges with the job's own settings. */
export interface SharedTemplate {
  /** The kind's CRD may say where the template is. */
  needsCrd?: boolean;
  /** The first that can be read counts. */
  locate: (job: JsonObject, crd: JsonObject | undefined) => SharedSource[];
  /** Where the role's PodTemplateSpec is in that document. */
  template: (document: Json, role: Role) => Path | undefined;
  /** Whether the job's own template takes the place of this field by design. */
  isOverridden?: (path: Path, ownTemplate: Json | undefined, job: JsonObject) => boolean;
  /** Why the merge loses this field for a job with this template of its own, if it is known to. */
  mergeLoss?: (path: Path, ownTemplate: Json | undefined) => string | undefined;
  /** The likeliest reason for any other loss. */
  otherLoss: Explanation;
  /** The job's settings that have nowhere to go in that document. */
  unreached?: (job: JsonObject, document: Json) => Problem[];
}
