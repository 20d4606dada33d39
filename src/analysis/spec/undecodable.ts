// Values that Go cannot decode, and what follows from each.
import { groupBy } from '../../base/collections.ts';
import { samePath } from '../../base/json/path.ts';
import { deepEqual } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import type { DecodeError } from '../../decode/decoder.ts';
import { violationsOf } from '../../decode/schema-check.ts';
import {
  decodeJob,
  fatalDecodeErrors,
  isBlocker,
  tolerantRelease,
  unknownToOperator,
} from '../../inventory/decoding.ts';
import { embeddedAt, isEmbedded } from '../../inventory/embedded.ts';
import { type EvidenceRequest, schemaRequest } from '../../inventory/evidence.ts';
import type { Context } from '../../inventory/inventory.ts';
import { type Embedded, isFinished, type Job } from '../../inventory/job.ts';
import { fateOf } from '../../kube/schema.ts';
import { operatorLogOf, operatorLogRequests } from '../operators/operator-logs.ts';
import { isUntouched, peersOf, peersRequests, stalledJobs } from '../scheduling/waiting.ts';

/** What a job that stops its operator does to the others. */
export interface Blockage {
  stalled: Job[];
  /** Started jobs, whose status is no longer updated. */
  stale: Job[];
  /** The operator's pod whose log has a matching decode error. */
  loggedBy: string | undefined;
}

type Effect =
  | { type: 'embedded'; embedded: Embedded | undefined }
  | { type: 'tolerated'; operator: string }
  | { type: 'against-crd' }
  | { type: 'rejected' }
  | { type: 'skipped'; since: number }
  | { type: 'fatal'; blockage?: Blockage };

export interface UndecodableValue {
  job: Job;
  fault: DecodeError;
  effect: Effect;
}

export function undecodableRequests(context: Context): EvidenceRequest[] {
  const { inventory } = context;
  const suspects = [
    ...inventory.selected.filter((job) => isBlocker(job) || isUntouched(job)),
    ...stalledJobs(inventory),
  ];
  const tolerated = inventory.selected.filter((job) =>
    decodeJob(job).faults.some((fault) => tolerantRelease(job, fault)),
  );
  return [
    ...suspects.flatMap((job) => peersRequests(job.kind, inventory, !isBlocker(job))),
    ...tolerated.map(schemaRequest),
    // `list` reads no logs.
    ...(inventory.query.selection.jobsOnly ? [] : operatorLogRequests(context)),
  ];
}

export const undecodableValuesIn = (context: Context): UndecodableValue[] =>
  [...groupBy(context.inventory.selected, ({ kind }) => kind).values()].flatMap((jobs) => checkKind(jobs, context));

// `fix --all` diagnoses each job by itself, and each time among all the others.
const wasNeverTouched = memoize(isUntouched);

function checkKind(selected: readonly [Job, ...Job[]], context: Context): UndecodableValue[] {
  const undecodable = selected.filter((job) => decodeJob(job).faults.length > 0);
  const unserved = new Set(stalledJobs(context.inventory));
  const waits = (job: Job): boolean => wasNeverTouched(job) || unserved.has(job);
  const someWait = selected.some(waits);
  if (undecodable.length === 0 && !someWait) return [];
  const peers = peersOf(selected[0].kind, context).jobs;
  const stalled = peers.filter(waits);
  const stale = peers.filter(
    (job) => !isFinished(job) && job.state !== 'Pending' && !waits(job) && fatalDecodeErrors(job).length === 0,
  );
  // A selected job may be blocked by a job that was not selected.
  const culprits = new Set([...undecodable, ...(someWait ? peers.filter(isBlocker) : [])]);
  const logged = [...culprits].some(isBlocker) ? operatorLogOf(selected[0].kind, context) : [];

  return [...culprits].flatMap((job) => {
    const loggedBy = logged.find(({ candidates }) => candidates.some((one) => one.job === job))?.pod;
    const blockage = isBlocker(job) ? { stalled, stale, loggedBy } : undefined;
    return decodeJob(job).faults.flatMap((fault) => {
      const effect = effectOf(job, fault, blockage, context);
      return effect ? { job, fault, effect } : [];
    });
  });
}

/** Undefined if the value is reported elsewhere, or the CRD shows it to be valid. */
function effectOf(job: Job, fault: DecodeError, blockage: Blockage | undefined, context: Context): Effect | undefined {
  const { parent } = job;
  if (isEmbedded(job, fault.path)) {
    // An invalid value that was copied from the owner is fixed in the owner.
    const isCopied = parent && context.inventory.selected.includes(parent) && hasEmbeddedFault(parent, fault);
    return isCopied ? undefined : { type: 'embedded', embedded: embeddedAt(job, fault.path) };
  }
  const tolerant = tolerantRelease(job, fault);
  if (tolerant) {
    // The CRD says which release it is.
    const schema = context.evidence.value(schemaRequest(job));
    if (!schema || fateOf(schema, fault.path) !== 'declared') return { type: 'tolerated', operator: tolerant.operator };
    const isRejected = violationsOf(job.raw, schema.root).some(({ path }) => samePath(path, fault.path));
    return isRejected ? { type: 'against-crd' } : undefined;
  }
  if ((fault.path[0] === 'metadata' && !job.stored) || job.kind.isBuiltIn) return { type: 'rejected' };
  const since = unknownToOperator(job, fault.path);
  return since === undefined ? { type: 'fatal', blockage } : { type: 'skipped', since };
}

const hasEmbeddedFault = (owner: Job, { value }: DecodeError): boolean =>
  decodeJob(owner).faults.some((fault) => isEmbedded(owner, fault.path) && deepEqual(fault.value, value));
