// Jobs that wait for their operator, and the other jobs that it serves.
import { groupBy } from '../json/group.ts';
import { memoize } from '../json/memoize.ts';
import { isObject, stringAt, type Json, type JsonObject } from '../json/value.ts';
import type { JobKind } from '../kinds/kind.ts';
import { EVENTS } from '../kinds/resources.ts';
import { createdAt, isTerminating, uidOf } from '../objects/metadata.ts';
import { assembleJobs } from './assemble.ts';
import { fatalFaults } from './decoding.ts';
import type { Evidence, EvidenceRequest } from './evidence.ts';
import type { Inventory } from './inventory.ts';
import { isCopy, isFinished, type Job } from './job.ts';
import { OwnerGraph } from './owner-graph.ts';

export const GRACE_MS = 5 * 60_000;

const REFUSAL = /^FailedCreate|Validation|^ErrResourceExists$/;

export interface Context {
  inventory: Inventory;
  evidence: Evidence;
}

/** Clients built on the operator's own types send an empty status along. */
function isBlank(value: Json | undefined): boolean {
  const blank = (item: Json | undefined): boolean =>
    !item || (typeof item === 'object' && Object.keys(item).length === 0);
  return isObject(value) ? Object.values(value).every(blank) : blank(value);
}

/** A sound job that should have pods, and has none. */
export function lacksPods(job: Job): boolean {
  return job.pods.length === 0 && job.nested.every(isCopy) && isActive(job);
}

/** A sound job that its operator should be running now. */
export function isActive(job: Job): boolean {
  return (
    job.stored &&
    !job.kind.isBlueprint &&
    !isFinished(job) &&
    job.state !== 'Suspended' &&
    !isTerminating(job.raw) &&
    !job.operator.profile.isManagedElsewhere?.(job.raw) &&
    fatalFaults(job).length === 0
  );
}

/** No status, no pods, no workloads: no operator has got anywhere with it. */
export function isUntouched(job: Job): boolean {
  if (job.kind.isGeneric || job.nested.length > 0 || (job.operator.profile.statusless && !job.podsKnown)) return false;
  const hasWorkload = job.children.some((child) => job.operator.profile.workloads.some((kind) => kind === child.kind));
  return isBlank(job.raw.status) && !hasWorkload && lacksPods(job);
}

export function ageOf(job: Job, { snapshot }: Inventory): number {
  return snapshot.now - (createdAt(job.raw) ?? snapshot.now);
}

/** Asks for the kind's jobs in the namespaces that were not read. */
export function peersRequests(kind: JobKind, { snapshot }: Inventory, optional: boolean): EvidenceRequest[] {
  return snapshot.namespace === undefined ? [] : [{ type: 'list', resource: kind, optional }];
}

const jobsByKind = memoize((inventory: Inventory) => groupBy(inventory.jobs, ({ kind }) => kind));
const jobsAmong = memoize((objects: readonly JsonObject[]) =>
  assembleJobs(new OwnerGraph(objects), { podsKnown: false }),
);

/** Every stored job of the kind that can be seen. `complete` is false if some namespaces are out of sight. */
export function peersOf(kind: JobKind, { inventory, evidence }: Context): { jobs: Job[]; complete: boolean } {
  const read = (jobsByKind(inventory).get(kind) ?? []).filter(({ stored }) => stored);
  const { namespace, from } = inventory.snapshot;
  if (namespace === undefined) return { jobs: read, complete: from === 'cluster' };
  const everywhere = evidence.value({ type: 'list', resource: kind });
  const elsewhere = everywhere ? jobsAmong(everywhere).filter(({ ref }) => ref.namespace !== namespace) : [];
  return { jobs: [...read, ...elsewhere], complete: everywhere !== undefined };
}

export function warningEventsRequest(job: Job): EvidenceRequest & { type: 'list' } {
  return { type: 'list', resource: EVENTS, namespace: job.ref.namespace ?? undefined, fieldSelector: 'type=Warning' };
}

const eventsByUid = memoize((events: readonly JsonObject[]) =>
  groupBy(events, (event) => stringAt(event, 'involvedObject', 'uid')),
);

/** The latest event in which the operator or a workload's controller says why it created nothing. */
export function refusalEvent(job: Job, evidence: Evidence): JsonObject | undefined {
  const events = evidence.value(warningEventsRequest(job));
  if (!events) return undefined;
  const lastSeen = (event: JsonObject): string =>
    stringAt(event, 'lastTimestamp') ?? stringAt(event, 'eventTime') ?? '';
  return [job, ...job.nested]
    .flatMap(({ raw, children }) => [raw, ...children])
    .flatMap((object) => eventsByUid(events).get(uidOf(object) ?? '') ?? [])
    .filter((event) => event.type === 'Warning' && REFUSAL.test(stringAt(event, 'reason') ?? ''))
    .sort((first, second) => lastSeen(first).localeCompare(lastSeen(second)))
    .at(-1);
}
