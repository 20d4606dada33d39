import type { Inventory } from '../inventory/inventory.ts';
import type { OwnerGraph } from '../inventory/owner-graph.ts';
import { groupBy } from '../json/group.ts';
import { memoize } from '../json/memoize.ts';
import type { JsonObject } from '../json/value.ts';
import { findKind } from '../kinds/registry.ts';
import {
  isTerminating,
  kindOf,
  labelOf,
  QUARANTINED_FROM,
  splitApiVersion,
  type ObjectRef,
} from '../objects/metadata.ts';
import { isPodFinished } from '../objects/pods.ts';

import type { Quarantine } from './quarantine-store.ts';

export interface QuarantineSummary extends Quarantine {
  /** Those still running. Undefined if pods could not be read. */
  pods: JsonObject[] | undefined;
}

const markedIn = memoize((graph: OwnerGraph) => groupBy(graph.objects, (object) => labelOf(object, QUARANTINED_FROM)));

/** The running pods that a quarantined job left behind, directly or in its workloads. */
export function podsLeftBy({ uid }: ObjectRef, graph: OwnerGraph): JsonObject[] {
  return (markedIn(graph).get(uid ?? '') ?? [])
    .flatMap((child) => [child, ...graph.descendantsOf(child).map(({ object }) => object)])
    .filter((object) => kindOf(object) === 'Pod' && !isPodFinished(object) && !isTerminating(object));
}

/** Those that the selection takes in. An archive whose job was never deleted is no quarantine. */
export function summariseQuarantines(
  quarantines: readonly Quarantine[],
  { graph, snapshot, query }: Inventory,
): QuarantineSummary[] {
  const { kinds, kindsNamed, targets, labels } = query.selection;
  return quarantines
    .filter(({ ref }) => {
      const kind = findKind(splitApiVersion(ref.apiVersion).group, ref.kind);
      const live = graph.get(ref.uid ?? '');
      const isNamed =
        targets.length === 0 ||
        targets.some((target) => target.name === ref.name && kind && target.kinds.includes(kind));
      // A kind that was named for one command only is not known to this one.
      return (kind ? kinds.includes(kind) : !kindsNamed) && isNamed && labels({}) && (!live || isTerminating(live));
    })
    .map((quarantine) => ({ ...quarantine, pods: snapshot.podsKnown ? podsLeftBy(quarantine.ref, graph) : undefined }));
}
