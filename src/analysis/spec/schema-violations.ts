import { groupBy } from '../../base/collections.ts';
import { samePath, startsWith } from '../../base/json/path.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import { fits } from '../../decode/decoder.ts';
import { violationsOf, type Violation } from '../../decode/schema-check.ts';
import { ANY, typeAt } from '../../decode/types.ts';
import { awaitsValue, decodeJob, tolerantRelease } from '../../inventory/decoding.ts';
import { schemaRequest, type EvidenceRequest } from '../../inventory/evidence.ts';
import type { Context, Inventory } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import { splitApiVersion } from '../../kube/metadata.ts';
import { isUntouched } from '../scheduling/waiting.ts';
import { bundledViolationsOf } from './crd-rules.ts';

export interface SchemaViolation {
  job: Job;
  violation: Violation;
  /** The operator cannot decode the value. */
  isFatal: boolean;
  /** The installed CRD is not known, and an older one may take the value. */
  isByNewestCrd?: boolean;
}

/** The server stores no bad object of its own kinds. */
function byVersion({ selected }: Inventory): [Job, ...Job[]][] {
  const custom = selected.filter(({ kind }) => !kind.isBuiltIn);
  return [...groupBy(custom, ({ ref }) => `${ref.apiVersion} ${ref.kind}`).values()];
}

/** The repair screen diagnoses again at every change, and most jobs are then as they were. */
const checkerFor = memoize((root: JsonObject) => memoize((job: JsonObject) => violationsOf(job, root)));

export const violationRequests = (inventory: Inventory): EvidenceRequest[] =>
  byVersion(inventory).map(([job]) => schemaRequest(job));

export function schemaViolationsIn({ inventory, evidence }: Context): SchemaViolation[] {
  return byVersion(inventory).flatMap((jobs) => {
    const schema = evidence.value(schemaRequest(jobs[0]));
    if (!schema) {
      return jobs.flatMap((job) =>
        bundledViolationsOf(job).flatMap((violation) => {
          const judged = judge(job, violation);
          return judged ? { ...judged, isByNewestCrd: true } : [];
        }),
      );
    }
    const violationsIn = checkerFor(schema.root);
    return jobs.flatMap((job) => violationsIn(job.raw).flatMap((violation) => judge(job, violation) ?? []));
  });
}

function judge(job: Job, violation: Violation): SchemaViolation | undefined {
  if (awaitsValue(job, violation.path)) return undefined;
  if (decodeJob(job).faults.some((fault) => startsWith(violation.path, fault.path) && !tolerantRelease(job, fault)))
    return undefined;
  const isFatal = violation.is === 'mistyped' && !isKnownToDecode(job, violation);
  return isFatal || isWorthAWarning(job, violation) ? { job, violation, isFatal } : undefined;
}

const untouchedByKind = memoize(({ jobs }: Inventory) => groupBy(jobs.filter(isUntouched), ({ kind }) => kind));

export const untouchedPeersOf = (job: Job, inventory: Inventory): Job[] =>
  (untouchedByKind(inventory).get(job.kind) ?? []).filter((other) => other !== job);

/** Whether every release that is known to have this field takes the value, and so is laxer than its CRD. */
function isKnownToDecode({ kind, operator }: Job, { path, value = null }: Violation): boolean {
  const types = kind.profiles
    .filter(({ version }) => operator.knowsVersion && version === operator.profile.version)
    .flatMap(({ decoding: { type } }) => typeAt(type, path) ?? [])
    // This very object stands for a field that no module describes.
    .filter((type) => type !== ANY);
  return types.length > 0 && types.every((type) => fits(value, type));
}

function isWorthAWarning({ raw, ref, roles, operator }: Job, { path }: Violation): boolean {
  // Without a conversion webhook, a job is listed in versions whose rules were never meant for it.
  const isOwnVersion = !operator.knowsVersion || operator.profile.version === splitApiVersion(ref.apiVersion).version;
  const ownProblems = operator.profile.decoding.validate?.(raw, roles) ?? [];
  return isOwnVersion && path[0] !== 'status' && !ownProblems.some((problem) => samePath(problem.path, path));
}
