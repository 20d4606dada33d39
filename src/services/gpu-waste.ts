// What holds GPUs or quota in vain, each with the command that deals with it.
import { ownerRequests } from '../analysis/orphans/ownership.ts';
import { releasedReservationRequests } from '../analysis/orphans/released-reservations.ts';
import { GRACE_MS } from '../analysis/scheduling/waiting.ts';
import { allocationOf, allocationRequests } from '../analysis/usage/allocation.ts';
import { isWholeGpu, wholeGpusIn } from '../analysis/usage/gpu-counts.ts';
import { type Waste, wasteOf } from '../analysis/usage/waste.ts';
import type { JsonObject } from '../base/json/value.ts';
import { suggestCommand } from '../base/text/shell.ts';
import type { EvidenceRequest, Skipped } from '../inventory/evidence.ts';
import { type Context, type Inventory, isUnfiltered } from '../inventory/inventory.ts';
import { isFinished } from '../inventory/job.ts';
import { jobArguments, objectWord } from '../inventory/selection.ts';
import { suspensionOf } from '../kinds/editing.ts';
import { isTerminating, nameOf, ownersOf, refOf } from '../kube/metadata.ts';
import { clusterFlags, kubectlCommand } from '../rules/report/commands.ts';
import { repairCommand } from '../rules/report/fix-advice.ts';
import { usageGaps } from './gpu-usage.ts';

export interface WasteRow extends Omit<Waste, 'gpus'> {
  gpus: number;
  /** MIG profiles, shared GPUs and devices of DRA. */
  devices: { name: string; held: number }[];
  command: string;
}

export interface GpuWaste {
  namespace: string | undefined;
  rows: WasteRow[];
  arePodsCounted: boolean;
  /** How long something may be stuck before it counts. */
  graceMs: number;
  skipped: Skipped[];
}

const MAX_NAMES_IN_COMMAND = 20;

/** It frees the GPUs where that stops no pod that works, and otherwise finds the cause. */
function commandFor({ holder: { ref }, job, cause, pods }: Waste, inventory: Inventory): string {
  const ours = (...words: string[]): string => suggestCommand(clusterFlags(inventory), ...words);
  const inNamespace = ref.namespace ? ['-n', ref.namespace] : [];
  const deleteOrphans = (objects: readonly JsonObject[]): string => {
    const words = objects.slice(0, MAX_NAMES_IN_COMMAND).map((object) => objectWord(refOf(object)));
    const finalizers = objects.every(isTerminating) ? ['--remove-finalizers'] : [];
    return ours('delete', ...words, '--orphans', ...finalizers, ...inNamespace);
  };
  if (cause.reason === 'orphan') return deleteOrphans(cause.objects);
  if (cause.reason === 'quota-without-pods') {
    const { object, isOrphan, isQuarantined } = cause;
    if (isOrphan) return deleteOrphans([object]);
    if (isQuarantined) return ours('quarantine', '--list', ...inNamespace);
    if (!job) return kubectlCommand(inventory, ref.namespace, 'describe', objectWord(refOf(object)));
  }
  if (!job) return kubectlCommand(inventory, ref.namespace, 'describe', 'pod', ...pods.slice(0, 1).map(nameOf));
  if (!isFinished(job)) {
    const isWhollyStopped =
      cause.reason === 'quota-without-pods' ? cause.hasPods : ['partial-gang', 'dead-rank'].includes(cause.reason);
    // A job that another created would be resumed or replaced by that one.
    return isWhollyStopped && !job.parent && suspensionOf(job.operator.profile.editing, job.raw)
      ? repairCommand(job, inventory, 'suspend')
      : suggestCommand(inventory.query.reader, 'doctor', ...jobArguments(job.ref));
  }
  if (cause.reason === 'quota-without-pods') return repairCommand(job, inventory, 'delete');
  // A workload would only make them again.
  const staysDeleted =
    pods.length <= MAX_NAMES_IN_COMMAND && pods.every((pod) => ownersOf(pod)[0]?.uid === job.ref.uid);
  return staysDeleted
    ? kubectlCommand(inventory, ref.namespace, 'delete', 'pod', ...pods.map(nameOf))
    : repairCommand(job, inventory, 'delete');
}

export async function gpuWaste(context: Context): Promise<GpuWaste> {
  const { inventory, evidence } = context;
  const requests = allocationRequests(context, { withPools: false });
  // Volume claims and routes hold no GPUs.
  const ownersOnly = (): EvidenceRequest[] => ownerRequests(context).filter(({ type }) => type !== 'list');
  await evidence.collect(() => [...requests, ...ownersOnly(), ...releasedReservationRequests(context)]);
  const allocation = allocationOf(context);
  const rows = wasteOf(context, allocation).map((waste): WasteRow => ({
    ...{ ...waste, gpus: wholeGpusIn(waste.gpus), command: commandFor(waste, inventory) },
    devices: [...waste.gpus].flatMap(([name, held]) => (isWholeGpu(name) ? [] : { name, held })),
  }));
  const orphans = isUnfiltered(inventory) ? [] : [{ what: 'orphans', reason: 'a kind or label is named' }];
  return {
    ...{ rows, namespace: inventory.query.namespace, arePodsCounted: allocation.arePodsCounted, graceMs: GRACE_MS },
    skipped: [...usageGaps(context, allocation, requests), ...orphans],
  };
}
