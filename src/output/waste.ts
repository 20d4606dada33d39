import type { WasteCause } from '../analysis/usage/waste.ts';
import { sum } from '../base/collections.ts';
import { stringAt } from '../base/json/value.ts';
import { count, formatAge } from '../base/text/phrases.ts';
import { printable } from '../base/text/printable.ts';
import { describeRef, nameOf } from '../kube/metadata.ts';
import { podStatusOf } from '../kube/pod-status.ts';
import type { GpuWaste, WasteRow } from '../services/gpu-waste.ts';
import { joinSections, paragraph, table, widthOf } from './layout.ts';
import type { Style } from './style.ts';

const NOT_MEASURED =
  'This is allocation, not measured utilisation: a job that runs and leaves its GPUs idle is not seen.';

function podTrouble({ pod, isNodeDown }: Extract<WasteCause, { isNodeDown: boolean }>): string {
  const node = stringAt(pod, 'spec', 'nodeName') ?? '';
  return `${nameOf(pod)} is ${isNodeDown ? `on node ${node}, which is not ready` : podStatusOf(pod).status}`;
}

function reasonText({ cause, job, pods, holder }: WasteRow): string {
  switch (cause.reason) {
    case 'partial-gang':
      return `Part of a gang: ${cause.placed} of its ${cause.needed} pods ${cause.placed === 1 ? 'has' : 'have'} a node.`;
    case 'dead-rank':
      return `The other pods wait for one that does not work: ${podTrouble(cause)}.`;
    case 'stuck-pods':
      return `${count(pods.length, 'pod has', 'pods have')} GPUs and cannot work: ${podTrouble(cause)}.`;
    case 'outlives-job':
      return `The job ${job?.state.toLowerCase() ?? 'ended'}, and ${count(pods.length, 'pod is', 'pods are')} still running.`;
    case 'kept-by-sidecar':
      return `The work of ${count(pods.length, 'pod')} is done, and a sidecar keeps running.`;
    case 'orphan':
      return `${count(pods.length, 'pod is an orphan', 'pods are orphans')}: ${cause.formerOwner ?? 'the owner'} is gone.`;
    case 'quota-without-pods': {
      if (cause.hasPods) return 'It holds quota, and none of its pods has a node.';
      const whose = cause.isQuarantined ? 'is in quarantine' : cause.isOrphan ? 'is gone' : undefined;
      const state = whose ?? (holder.job && `is ${(job ?? holder.job).state}`);
      return `It holds quota and has no pods${state ? `: the job ${state}` : ''}.`;
    }
  }
}

const roundedHours = (hours: number): string => hours.toFixed(hours < 10 ? 1 : 0);
const holdsQuota = ({ cause }: WasteRow): boolean => cause.reason === 'quota-without-pods';

function summaryOf({ rows, namespace, arePodsCounted, graceMs, skipped }: GpuWaste): string {
  const where = namespace ? ` in namespace ${namespace}` : '';
  if (!arePodsCounted) return `What is wasted${where} is not known, as the pods could not be read.`;
  if (rows.length === 0)
    return `Found no waste${where}${skipped.length > 0 ? ', among what could be read' : ''}. What is stuck counts after ${formatAge(graceMs)}.`;
  const [gpus, quota] = [false, true].map((isQuota) =>
    sum(rows.map((row) => (holdsQuota(row) === isQuota ? row.gpus : 0))),
  );
  const parts = [gpus || !quota ? count(gpus ?? 0, 'GPU') : [], quota ? `quota for ${count(quota, 'GPU')}` : []].flat();
  return `Held by what cannot be working${where}: ${parts.join(', and ')}.`;
}

export function wasteReport(waste: GpuWaste, now: number, style: Style): string[] {
  const { rows } = waste;
  const cells = rows.map(({ gpuHours, gpus, since, holder, job }) => [
    gpuHours === null ? '?' : roundedHours(gpuHours),
    String(gpus),
    since === null ? '?' : formatAge(now - since),
    describeRef((job ?? holder).ref),
  ]);
  const [heading = '', ...lines] = table([['GPU-HOURS', 'GPUS', 'FOR', 'HOLDER'], ...cells]);
  const indent = ' '.repeat(style.width < 100 ? 2 : widthOf(heading) - 'HOLDER'.length);
  const entries = rows.flatMap((row, index) => {
    const devices = row.devices.map(({ name, held }) => ` It holds ${held} ${name}.`).join('');
    return [
      style.bold(lines[index] ?? ''),
      ...paragraph(reasonText(row) + devices, indent, style),
      indent + style.cyan(printable(row.command)),
    ];
  });
  return joinSections([
    rows.length > 0 ? [heading, ...entries] : [],
    [...paragraph(summaryOf(waste), '', style), ...paragraph(NOT_MEASURED, '', style)],
  ]);
}

export const wasteJson = ({ namespace, rows, arePodsCounted }: GpuWaste): object => ({
  namespace: namespace ?? null,
  waste: arePodsCounted ? rows.map(rowJson) : null,
});

function rowJson(row: WasteRow): object {
  const { holder, job, cause, gpus, devices, gpuHours, since, pods, command } = row;
  return {
    ...{ object: (job ?? holder).ref, reason: cause.reason, message: reasonText(row), gpus },
    devices: devices.length > 0 ? devices : undefined,
    gpuHours: gpuHours === null ? null : Math.round(gpuHours * 100) / 100,
    since: since === null ? null : new Date(since).toISOString().replace(/\.\d+Z/, 'Z'),
    pods: pods.map(nameOf),
    command,
  };
}
