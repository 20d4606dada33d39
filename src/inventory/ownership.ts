// Who should own an object, and whether they exist. A missing ownerReference is normal, so it takes evidence.
import { memoize } from '../json/memoize.ts';
import { stringAt, type JsonObject } from '../json/value.ts';
import type { JobKind } from '../kinds/kind.ts';
import { findKind, KINDS } from '../kinds/registry.ts';
import { CLAIMS, INGRESS_ROUTES, KUEUE_WORKLOADS, named } from '../kinds/resources.ts';
import * as meta from '../objects/metadata.ts';
import { isPodFinished } from '../objects/pods.ts';
import type { EvidenceRequest } from './evidence.ts';
import { isSurvey, type Context, type Inventory } from './inventory.ts';
import { allPodsOf } from './job.ts';
import { listInScope, presenceOf, presenceRequests, type Address } from './lookup.ts';
import { GRACE_MS } from './waiting.ts';

/** Without a uid, any object of the name counts. */
export type Owner = Address & { uid?: string };

export interface Leftover {
  object: JsonObject;
  /** It is a leftover for as long as none of these exists. */
  owners: Owner[];
  /** Only its looks say whose it was. */
  byMarks?: boolean;
}

/** `reference`: its ownerReferences name them. `label`: it has none, and carries the labels of a job's pods. */
interface Claim extends Leftover {
  by: 'reference' | 'label';
}

export interface Orphan extends Leftover {
  /** `TFJob ranker`. */
  owner: string;
  /** A later job of the same name, which has not taken the object over. */
  namesake?: Address;
  evidence: string;
}

const JOB_UID_LABEL = 'kueue.x-k8s.io/job-uid';

/** What platforms and queues leave behind, besides jobs and pods. */
export const belongingsRequests = (context: Context): (EvidenceRequest & { type: 'list' })[] =>
  isSurvey(context.inventory)
    ? [CLAIMS, KUEUE_WORKLOADS, ...INGRESS_ROUTES].map((resource) => listInScope(resource, context))
    : [];

export const belongingsIn = (context: Context): JsonObject[] =>
  belongingsRequests(context).flatMap((request) => context.evidence.value(request) ?? []);

export const isQuarantined = (object: JsonObject): boolean => meta.labelOf(object, meta.QUARANTINED_FROM) !== undefined;

/** Pods and workloads in the scope of the query that no job answers for. */
export const looseObjects = memoize((inventory: Inventory): JsonObject[] => {
  if (!isSurvey(inventory)) return [];
  const { namespace } = inventory.query;
  const claimed = new Set(inventory.jobs.flatMap((job) => [job.raw, ...allPodsOf(job)]));
  return ['Pod', 'StatefulSet', 'Deployment', 'Job']
    .flatMap((kind) => inventory.graph.ofKind(kind))
    .filter((object) => !claimed.has(object) && (namespace === undefined || meta.namespaceOf(object) === namespace));
});

const JOB_LABELS = KINDS.filter(({ isBlueprint, profiles }) => !isBlueprint && profiles[0].labels.job).flatMap((kind) =>
  kind.profiles.map(({ labels }) => ({ kind, ...labels })),
);

/** A label such as `job-name` proves nothing without its role label. */
function jobNamedByLabels(object: JsonObject): { name: string; resource: JobKind }[] {
  const fitting = JOB_LABELS.filter(
    ({ job, role }) => meta.labelOf(object, job) && (job.includes('/') || (role && meta.labelOf(object, role))),
  );
  return fitting.map(({ job, kind }) => ({ name: meta.labelOf(object, job) ?? '', resource: kind }));
}

function claimOn(object: JsonObject, { graph, snapshot }: Inventory, isKnownPart: boolean): Claim | undefined {
  const namespace = meta.namespaceOf(object);
  const deletedAt = meta.parseTime(stringAt(object, 'metadata', 'deletionTimestamp')) ?? -Infinity;
  if (meta.uidOf(object) === undefined || isQuarantined(object) || snapshot.now - deletedAt < GRACE_MS)
    return undefined;
  if (meta.kindOf(object) === 'Pod' && isPodFinished(object)) return undefined;
  const references = meta.ownersOf(object);
  if (references.some(({ uid }) => graph.get(uid))) return undefined;
  const labelled = jobNamedByLabels(object);
  if (references.length === 0) {
    const owners = labelled.map((owner) => ({ ...owner, namespace }));
    return owners.length > 0 ? { object, by: 'label', owners } : undefined;
  }
  const owners = references.map((owner) => ({
    ...{ resource: findKind(meta.groupOfOwner(owner), owner.kind) ?? named(owner.kind, meta.groupOfOwner(owner)) },
    ...{ namespace, name: owner.name, uid: owner.uid },
  }));
  // The pods of other applications are none of our business.
  const isOurs = isKnownPart || labelled.length > 0 || owners.some(({ resource }) => 'profiles' in resource);
  return isOurs && owners.every(({ name }) => /^[^/%]+$/.test(name)) ? { object, by: 'reference', owners } : undefined;
}

const claimsAmongJobs = memoize((inventory: Inventory): Claim[] => [
  ...inventory.selected.flatMap(({ raw }) => claimOn(raw, inventory, true) ?? []),
  ...looseObjects(inventory).flatMap((object) => claimOn(object, inventory, false) ?? []),
]);

function claimsIn(context: Context): Claim[] {
  const hasCustomOwner = (object: JsonObject): boolean =>
    meta.ownersOf(object).some((owner) => meta.groupOfOwner(owner).includes('.'));
  const others = belongingsIn(context).flatMap(
    (object) => claimOn(object, context.inventory, hasCustomOwner(object)) ?? [],
  );
  // A claim outlives its job on purpose when it has no owner.
  return [...claimsAmongJobs(context.inventory), ...others.filter(({ by }) => by === 'reference')];
}

export const ownerRequests = (context: Context): EvidenceRequest[] => [
  ...belongingsRequests(context),
  ...presenceRequests(
    claimsIn(context).flatMap(({ owners }) => owners),
    context,
  ),
  ...secondLooks(context),
];

/** An owner that could not be read is never taken for gone. */
export function orphansIn(context: Context): Orphan[] {
  const orphans = claimsIn(context).flatMap((claim) => judge(claim, context) ?? []);
  return [...orphans.filter(({ object }) => !hasLeftSince(object, context)), ...ownerlessWorkloads(context)];
}

function addressOf(object: JsonObject): Address {
  const [group, kind] = [meta.groupOf(object), meta.kindOf(object)];
  const resource = findKind(group, kind) ?? named(kind, group);
  return { resource, namespace: meta.namespaceOf(object), name: meta.nameOf(object) };
}

/** An owner that is deleted in the middle of a scan seems to have left behind what went with it. */
function secondLooks(context: Context): EvidenceRequest[] {
  if (context.inventory.snapshot.from !== 'cluster') return [];
  const suspects = claimsIn(context).filter((claim) => claim.by === 'reference' && judge(claim, context));
  const addresses = suspects.map(({ object }) => addressOf(object));
  return presenceRequests(addresses, context).map((request) => ({ ...request, optional: true }));
}

function hasLeftSince(object: JsonObject, context: Context): boolean {
  const now = presenceOf(addressOf(object), context);
  if (now.state !== 'present') return now.state === 'absent';
  return meta.isTerminating(now.value) && !meta.isTerminating(object);
}

function judge({ object, by, owners }: Claim, context: Context): Orphan | undefined {
  const answers = owners.map((owner) => ({ owner, answer: presenceOf(owner, context) }));
  const [first] = owners;
  if (!first || answers.some(({ answer }) => answer.state === 'unreadable')) return undefined;
  const living = answers.flatMap(({ owner, answer }) =>
    answer.state === 'present' ? { owner, found: answer.value } : [],
  );
  if (by === 'reference') {
    if (
      answers.some(({ answer }) => answer.state === 'unasked') ||
      living.some(({ owner, found }) => (meta.uidOf(found) ?? owner.uid) === owner.uid)
    )
      return undefined;
    const evidence =
      living.length > 0
        ? 'An object of that name exists, with another uid.'
        : 'Its ownerReference names it, and no such object exists.';
    return { object, owners, owner: `${first.resource.kind} ${first.name}`, evidence };
  }
  const evidence =
    'It has no ownerReference, and carries the labels that the operator gives to what it creates for that job.';
  const [namesake] = living;
  if (!namesake) {
    const kinds = new Set(owners.map(({ resource }) => resource.kind));
    return {
      object,
      owners,
      owner: `${kinds.size === 1 ? first.resource.kind : 'job'} ${first.name}`,
      evidence,
    };
  }
  const job = context.inventory.graph.get(meta.uidOf(namesake.found));
  const isOlder = job !== undefined && (meta.createdAt(object) ?? Infinity) < (meta.createdAt(job) ?? 0);
  const owner = `${namesake.owner.resource.kind} ${namesake.owner.name}`;
  return isOlder ? { object, owners, owner, namesake: namesake.owner, evidence } : undefined;
}

/** Kueue owns a Workload by its job from the start, so one with the label and no owner was released by a delete. */
function ownerlessWorkloads(context: Context): Orphan[] {
  const { graph, snapshot } = context.inventory;
  if (snapshot.from === 'cluster' && snapshot.skipped.length > 0) return [];
  return belongingsIn(context).flatMap((object) => {
    const uid = meta.labelOf(object, JOB_UID_LABEL);
    const isRemote = meta.labelOf(object, 'kueue.x-k8s.io/multikueue-origin') !== undefined;
    if (meta.kindOf(object) !== KUEUE_WORKLOADS.kind || !uid || graph.get(uid) || isRemote) return [];
    if (meta.ownersOf(object).length > 0 || isQuarantined(object)) return [];
    const evidence = `It has no ownerReference, and no job has the uid in its label ${JOB_UID_LABEL}.`;
    return { object, owners: [], owner: 'a job', evidence };
  });
}
