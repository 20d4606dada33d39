// GPUs by the name under which they are asked for, so that a MIG slice is never added to a whole GPU.
import { sum } from '../../base/collections.ts';
import type { Json, JsonObject } from '../../base/json/value.ts';
import { memoize, memoizeText } from '../../base/memoize.ts';
import { type Amounts, amountsOfPod } from '../../kube/amounts.ts';
import { isGpuResource, isWholeGpuResource } from '../../kube/pods.ts';

/** The key is a resource, or `deviceclass/NAME` for devices of DRA. */
export type GpuCounts = ReadonlyMap<string, number>;

export const DEVICE_CLASS_PREFIX = 'deviceclass/';
export const isWholeGpu = (name: string): boolean => isWholeGpuResource(name) && !name.startsWith(DEVICE_CLASS_PREFIX);

/** An amount that is not a whole number counts as none, as the API server rejects it. */
export function gpuCountsIn(amounts: Amounts): GpuCounts {
  const counts = [...amounts].map(([name, amount]): [string, number] => [name, Number(amount) / 1000]);
  return new Map(counts.filter(([name, count]) => isGpuResource(name) && Number.isSafeInteger(count) && count > 0));
}

export const gpuCountsOf = (podSpec: Json | undefined): GpuCounts =>
  gpuCountsIn(amountsOfPod(podSpec, 'requests', isGpuResource));

const sharedCounts = memoizeText((entries): GpuCounts => new Map(JSON.parse(entries) as [string, number][]));

/** Most pods ask for the same, and a map for each would take more memory than the pod. */
export const gpusOfPod = memoize((pod: JsonObject): GpuCounts =>
  sharedCounts(JSON.stringify([...gpuCountsOf(pod.spec)])),
);

export function totalOf(items: readonly { gpus: GpuCounts; pods?: number }[]): GpuCounts {
  const total = new Map<string, number>();
  for (const { gpus, pods = 1 } of items)
    for (const [name, count] of gpus) total.set(name, (total.get(name) ?? 0) + count * pods);
  return total;
}

export const wholeGpusIn = (counts: GpuCounts): number =>
  sum([...counts].map(([name, count]) => (isWholeGpu(name) ? count : 0)));
