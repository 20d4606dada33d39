import type { Endpoint } from '../cluster/paths.ts';
import { EXIT, UserError } from '../errors.ts';
import type { Change } from '../json/changes.ts';
import type { JsonObject } from '../json/value.ts';
import type { ObjectRef } from '../objects/metadata.ts';

/** An object that a job owned, and how. */
export interface Child {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  ownerApiVersion: string;
  controller: boolean;
  blockOwnerDeletion: boolean;
}

/** In the namespace of the plan's object, if the kind has one. Without a uid, any object of the name counts. */
export interface OwnerName {
  group: string;
  kind: string;
  name: string;
  uid?: string;
}

export type Propagation = 'Orphan' | 'Background' | 'Foreground';

/** One thing that the executor does. Doing any step twice is the same as doing it once. */
export type Step =
  | {
      do: 'patch';
      /** For the preview: `Patch the spec`. */
      label: string;
      changes: Change[];
      subresource?: 'status';
      /** It follows a delete, and is needed only if a finalizer keeps the job. */
      ifPresent?: boolean;
      /** It builds on an earlier step, so it cannot be tried beforehand. */
      unrehearsed?: boolean;
    }
  | { do: 'check-owners'; owners: OwnerName[]; must: 'exist' | 'be-gone' }
  | { do: 'store-archive' }
  | { do: 'drop-archive'; secret: string }
  | { do: 'mark-children' }
  | { do: 'unmark-children' }
  | { do: 'delete'; propagation: Propagation }
  | { do: 'stop-pods' }
  | { do: 'create'; object: JsonObject }
  | { do: 'restore-status'; status: JsonObject }
  | { do: 'relink-children' }
  | { do: 'finish-create' }
  | { do: 'record-event'; reason: string; message: string };

/** A change to one job, as data. The CLI and the TUI show it, the executor runs it, and the history keeps it. */
export interface Plan {
  action: 'fix' | 'edit' | 'quarantine' | 'restore' | 'discard' | 'delete' | 'adopt' | 'undo';
  /** The subject is treated as a plain object, though it may be a job. */
  plain?: boolean;
  /** What becomes of the job, which decides how it is undone. */
  outcome: 'edited' | 'replaced' | 'quarantined' | 'deleted' | 'created' | 'discarded';
  object: ObjectRef;
  endpoint: Endpoint;
  /** The whole job before the change; for a job that is not in the cluster, its archived copy. */
  before: JsonObject;
  children: Child[];
  /** The kinds that the job's operator creates. */
  childKinds: string[];
  /** The edits that the user asked for, without the bookkeeping around them. */
  changes: Change[];
  steps: Step[];
  /** What will happen to pods and to other jobs. */
  effects: string[];
  warnings: string[];
  /** Why it may not be applied to a job that the user did not name. */
  disruption?: string;
  /** The words after `kubectl mljob` that make this same plan. */
  command: string[];
  /** Why a job is quarantined. */
  reason?: string;
  /** The id of the history entry that this reverses. */
  undoes?: string;
  /** The id of the interrupted history entry that this finishes. */
  resumes?: string;
}

/** Reads the cluster anew and plans. */
export type Planner = () => Promise<Plan>;

/** A change that we, or the server, will not make. */
export class Refusal extends UserError {
  constructor(
    message: string,
    advice: readonly string[] = [],
    /** The flag that would get past it. */
    readonly overcomeBy?: 'recreate' | 'force',
  ) {
    super(message, advice, EXIT.problems);
  }
}

/** No change is made, and that is no failure. Its advice is commands. */
export class Needless extends UserError {
  constructor(message: string, commands: readonly string[] = []) {
    super(message, commands, EXIT.ok);
  }
}

/** The job is no longer what the plan was made for. */
export class Outdated extends Error {}

export function describeStep(step: Step, { children, plain }: Plan): string {
  const noun = plain ? 'the object' : 'the job';
  const owned = children.length === 1 ? 'the object' : `the ${children.length} objects`;
  switch (step.do) {
    case 'patch':
      return step.label;
    case 'check-owners':
      return step.must === 'exist' ? 'Check again that the owner exists' : 'Check again that its owner is gone';
    case 'store-archive':
      return 'Archive the job in a Secret, so that a colleague can restore it';
    case 'drop-archive':
      return `Delete the archive in Secret ${step.secret}`;
    case 'mark-children':
      return `Mark ${owned} that it owns`;
    case 'unmark-children':
      return `Take the quarantine mark off ${owned} that it owned`;
    case 'delete':
      return step.propagation === 'Orphan' ? `Delete ${noun}, keeping what it owns` : `Delete ${noun} and what it owns`;
    case 'stop-pods':
      return 'Delete its pods and workloads';
    case 'create':
      return `Create ${noun} again`;
    case 'restore-status':
      return 'Put its status back';
    case 'relink-children':
      return `Point ${owned} that it owned at the new job`;
    case 'finish-create':
      return `Remove the annotation that marks ${noun} as half restored`;
    case 'record-event':
      return `Leave an Event (${step.reason})`;
  }
}
