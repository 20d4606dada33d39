import { findKind, kindWord } from '../kinds/registry.ts';
import { groupOfOwner, parseTime, type ObjectRef } from '../objects/metadata.ts';
import { gpusHeldBy } from '../objects/pods.ts';
import type { QuarantineSummary } from '../repair/quarantine-summary.ts';
import { formatAge, truncate } from '../text/phrases.ts';
import { table } from './layout.ts';

export function quarantineTable(summaries: readonly QuarantineSummary[], now: number): string[] {
  const rows = summaries.map(({ ref, pods, time, secret, reason }) => [
    ...[ref.namespace ?? '', kindCell(ref), ref.name],
    ...(pods ? [pods.length, gpusHeldBy(pods)].map(String) : ['?', '?']),
    formatAge(now - (parseTime(time) ?? now)),
    secret ? 'Secret' : 'local',
    truncate(reason, 200),
  ]);
  return table([['NAMESPACE', 'KIND', 'NAME', 'PODS', 'GPUS', 'SINCE', 'ARCHIVE', 'REASON'], ...rows]);
}

export function quarantineJson({ ref, pods, time, secret, reason }: QuarantineSummary): object {
  return {
    object: ref,
    time,
    reason,
    secret: secret ?? null,
    pods: pods?.length ?? null,
    gpus: pods ? gpusHeldBy(pods) : null,
  };
}

/** A kind that no module describes is shown as `restore` needs it. */
function kindCell(ref: ObjectRef): string {
  const [group, kind] = [groupOfOwner(ref), findKind(groupOfOwner(ref), ref.kind)];
  return kind && !kind.isGeneric ? (kind.displayName ?? ref.kind) : kindWord({ kind: ref.kind, group });
}
