// What a job's controller does when the job is edited, or created again beside its old pods.
import { sum } from '../base/collections.ts';
import { withValue, type Edit } from '../base/json/changes.ts';
import type { Path } from '../base/json/path.ts';
import { at, listAt, numberAt, stringAt, type Json, type JsonObject } from '../base/json/value.ts';
import { parseTime, type ObjectRef } from '../kube/metadata.ts';
import { endOf } from './shared/outcome.ts';

export type EditCause =
  /** No pod is made from the field. */
  | 'not-in-pods'
  | 'new-pods'
  /** The controller has already acted on the old value. */
  | 'ignored'
  | 'restart'
  /** Pods are replaced in steps, each of which waits for new ones to be ready. */
  | 'rollout'
  | 'suspend'
  | 'scale-down'
  | 'deadline'
  | 'near-deadline'
  | 'backoff-limit'
  | 'clean-pod-policy'
  | 'time-to-live'
  | 'unknown';

export interface EditEffect {
  cause: EditCause;
  /** Where only some pods go: how many, and which they may be. */
  only?: { count: number; among: readonly JsonObject[] };
}

export interface EditContext {
  /** The job after the edit. */
  job: JsonObject;
  value: Json | undefined;
  /** Its running pods. For a field of a role, that role's. */
  pods: readonly JsonObject[];
  isFinished: boolean;
  now: number;
}

export type EditRule = EditCause | ((context: EditContext) => EditCause | EditEffect);

export interface Editing {
  /** For a change within a role's pod template. */
  templates: EditRule;
  /** The server or the operator's webhook rejects a change to a template. */
  hasImmutableTemplates?: boolean;
  /** By JSON pointer, in which `*` is any step. A rule covers what lies below its field; the first that matches counts. */
  fields: Readonly<Record<string, EditRule>>;
  /** Where the field is that suspends the job. */
  suspend?: Path;
  /** What suspends a job that has no such field, or whose field no queue uses. Removing the value resumes it. */
  pause?: (job: JsonObject) => Edit<Json> | undefined;
  /** The project's own command for a job that no field suspends. */
  suspendCommand?: (job: ObjectRef, verb: 'suspend' | 'resume') => string[];
  /** Seen under the real controller: it carries on with old pods that are handed to a new job. */
  keepsRelinkedPods?: boolean;
  /** A pod's name follows from the job's, so no second pod can start beside it. */
  hasFixedPodNames?: boolean;
  /** The operator's finalizer deletes the pods, even of a job that is deleted with Orphan. */
  finalizerStopsPods?: boolean;
  /** What a saved job needs in order to be created again. `afresh`: its old pods are not to count. */
  forRecreation?: (job: JsonObject, afresh: boolean) => JsonObject;
  /** The job without what its controller wrote for this one run, so that a copy starts from the beginning. */
  forCopy?: (job: JsonObject) => JsonObject;
  /**
   * For a job whose roles have no plain templates: the job with the affinity of every pod changed. `owned` is what it
   * owns directly. Undefined if the affinity of some pod cannot be reached from the job.
   */
  withAffinity?: (job: JsonObject, change: AffinityChange, owned: readonly JsonObject[]) => JsonObject | undefined;
  progress?: Progress;
}

export type AffinityChange = (affinity: Json | undefined) => JsonObject;

export const withAffinityAt = (job: JsonObject, paths: readonly Path[], change: AffinityChange): JsonObject =>
  paths.reduce((changed, path) => withValue(changed, path, change(at(job, ...path))), job);

/** The edit that suspends the job, if there is one. */
export const suspensionOf = ({ suspend, pause }: Editing, job: JsonObject): Edit<Json> | undefined =>
  suspend ? { path: suspend, value: true } : pause?.(job);

/** Finished work that only the job's status remembers. */
export interface Progress {
  completions: (job: JsonObject) => number;
  /** The field that caps how many pods run. Set to the pods that there are, it keeps the controller from starting more. */
  podLimit: Path;
  /** Whether the controller of the new job has counted these old pods. */
  hasCounted: (job: JsonObject, pods: readonly JsonObject[]) => boolean;
  /** The new job's status with the saved progress in it. `endedSince` were still running when it was saved. */
  merge: (job: JsonObject, saved: JsonObject, endedSince: readonly JsonObject[]) => JsonObject;
}

/** About the time that a change and the watch after it take. */
const IMMINENT_MS = 5000;

/** Our idea of the server's time is good to about this. */
const CLOCK_ERROR_MS = 1000;

const timeLeft = (start: number | undefined, seconds: Json | undefined, now: number): number =>
  start !== undefined && typeof seconds === 'number' ? start + seconds * 1000 - now : Infinity;

export const suspends: EditRule = ({ value }) => (value === true ? 'suspend' : 'not-in-pods');

/** training-operator notices a deadline that has yet to pass only when something else makes it look. */
export const setsDeadline: EditRule = ({ job, value, isFinished, now }) => {
  const left = isFinished ? Infinity : timeLeft(parseTime(stringAt(job, 'status', 'startTime')), value, now);
  return left < -CLOCK_ERROR_MS ? 'deadline' : left < IMMINENT_MS ? 'near-deadline' : 'not-in-pods';
};

export const setsTimeToLiveAfter =
  (endFields?: readonly string[]): EditRule =>
  ({ job, value, isFinished, now }) =>
    isFinished && timeLeft(endOf(job, endFields), value, now) < IMMINENT_MS ? 'time-to-live' : 'not-in-pods';
export const setsTimeToLive = setsTimeToLiveAfter();

export function keepingAtMost(most: number, pods: readonly JsonObject[]): EditCause | EditEffect {
  return pods.length > most ? { cause: 'scale-down', only: { count: pods.length - most, among: pods } } : 'not-in-pods';
}

/** For pods that are numbered from 0, of which those at or past the new count go. */
export const scalesByIndex =
  (indexOf: (pod: JsonObject) => string | undefined): EditRule =>
  ({ value, pods }) => {
    if (typeof value !== 'number') return 'unknown';
    if (pods.some((pod) => indexOf(pod) === undefined)) return keepingAtMost(value, pods);
    return keepingAtMost(
      0,
      pods.filter((pod) => Number(indexOf(pod)) >= value),
    );
  };

export const restartsOf = (pods: readonly JsonObject[]): number =>
  sum(
    pods
      .flatMap((pod) => [
        ...listAt(pod, 'status', 'containerStatuses'),
        ...listAt(pod, 'status', 'initContainerStatuses'),
      ])
      .map((status) => numberAt(status, 'restartCount') ?? 0),
  );
