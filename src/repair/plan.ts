import { EXIT, UserError } from '../base/errors.ts';
import type { JsonObject } from '../base/json/value.ts';
import type { StoredPlan } from '../store/stored-plan.ts';

/** A change, as data. The CLI and the TUI show it, and the executor runs it. The members below are not stored. */
export interface Plan extends StoredPlan {
  /** The facts behind its effects and warnings that no other member holds. If they change, approval lapses. */
  premises?: JsonObject;
  /** The uids of all that the object owns, however indirectly, where its fate depends on the plan. */
  descendants?: string[];
  /** Set if the cluster is already as wanted: the sentence that says so. */
  upToDate?: string;
}

/** The part of a plan that takes a change back. */
export type Reversal = Omit<Plan, 'action' | 'command'>;

/** Reads the cluster anew and plans. */
export type Planner = () => Promise<Plan>;

/** No change is made, and that is no failure. Its advice is commands. */
export class NoOpError extends UserError {
  constructor(message: string, commands: readonly string[] = []) {
    super(message, commands, EXIT.ok);
  }
}

/** The job is no longer what the plan was made for. */
export class ConflictError extends Error {}
