// The objects that a survey looks at besides the jobs.
import { memoize } from '../json/memoize.ts';
import type { JsonObject } from '../json/value.ts';
import { CLAIMS, INGRESS_ROUTES, KUEUE_WORKLOADS } from '../kinds/resources.ts';
import * as meta from '../objects/metadata.ts';
import type { EvidenceRequest } from './evidence.ts';
import { isSurvey, type Context, type Inventory } from './inventory.ts';
import { allPodsOf } from './job.ts';
import { listInScope } from './lookup.ts';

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
