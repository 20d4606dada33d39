import type { QueuePlace } from '../analysis/usage/queue-place.ts';
import { formatAmount } from '../kube/amounts.ts';
import { createdAt, refOf } from '../kube/metadata.ts';
import { isPodReady } from '../kube/pods.ts';
import type { JobDescription } from '../services/job-description.ts';
import { findingsJson } from './findings-json.ts';
import { entryMessage } from './timeline-text.ts';

const timeJson = (time: number | undefined): string | undefined =>
  time === undefined ? undefined : new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');

export function descriptionJson(description: JobDescription): object {
  const { summary, since, queue, roles, pods, findings, ignored, timeline } = description;
  const { job, state, health, reason, gpus, gpusHeld } = summary;
  return {
    ...{ object: job.ref, state, since: timeJson(since), health, reason, gpus, gpusHeld },
    created: timeJson(createdAt(job.raw)),
    queue: queue ? queueJson(queue) : null,
    roles,
    pods: pods.map(({ raw, name, role, node, status, restarts, exitCode, message }) => ({
      ...{ name, role: role ?? null, node: node ?? null, status, ready: isPodReady(raw), restarts, exitCode },
      message: message || undefined,
    })),
    findings: findingsJson(findings),
    ignored,
    timeline: timeline.map((entry) => ({
      ...{ time: timeJson(entry.time), object: entry.object, reason: entry.reason, message: entryMessage(entry) },
      type: entry.weight === 'trouble' ? 'Warning' : 'Normal',
      ...{ source: entry.source, container: entry.container, exitCode: entry.exitCode },
      ...(entry.count > 1 && { count: entry.count, lastTime: timeJson(entry.lastTime) }),
      alike: entry.objects.length > 1 ? entry.objects.slice(1).map(({ name }) => name) : undefined,
    })),
  };
}

const queueJson = ({ admitter, name, object, quota }: QueuePlace): object => ({
  system: admitter.name,
  name: name ?? null,
  object: object ? refOf(object) : null,
  state: quota?.state ?? null,
  queue: quota?.queue ?? null,
  amounts: Object.fromEntries(
    [...(quota?.amounts ?? [])].map(([resource, amount]) => [resource, formatAmount(amount)]),
  ),
});
