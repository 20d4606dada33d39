// Asks the cluster all that the read-only commands would, and keeps the answers.
import { nodeLossOf } from '../analysis/failures/nodes.ts';
import { allocationRequests } from '../analysis/usage/allocation.ts';
import { poolNameRequests } from '../analysis/usage/queue-names.ts';
import { stringifyJson } from '../base/json/lossless.ts';
import { SNAPSHOT_FORMAT, SNAPSHOT_VERSION, type StoredHeader } from '../files/snapshot-format.ts';
import { containerLogsOf, whyNoLog } from '../inventory/container-logs.ts';
import { type LogRequest, type Skipped, withoutDryRuns } from '../inventory/evidence.ts';
import {
  buildInventory,
  type Context,
  contextOf,
  type Inventory,
  narrowedTo,
  outermost,
} from '../inventory/inventory.ts';
import { type Job, withNested } from '../inventory/job.ts';
import { KINDS } from '../kinds/registry.ts';
import { PODS, resourceId, WORKLOADS } from '../kube/resources.ts';
import { diagnose } from '../rules/engine/diagnose.ts';
import type { Finding } from '../rules/engine/rule.ts';
import { logRequestFor } from '../sources/logs/recorded-log.ts';
import { Recorder } from '../sources/snapshot/recorder.ts';
import { type Redacted, redactSnapshot } from '../sources/snapshot/redact.ts';
import { sourceOfSnapshot } from '../sources/snapshot/replay.ts';
import { gpuUsage } from './gpu-usage.ts';
import { gpuWaste } from './gpu-waste.ts';
import { describeJob } from './job-description.ts';
import { diffPods } from './pod-diff.ts';

/** For a job that is named, more is read than in a survey: its timeline, and the logs of pods that look well. */
export const MAX_DETAILED_JOBS = 25;
/** For `logs`, beyond those that a diagnosis reads. */
const MAX_FURTHER_LOGS = 512;
const FURTHER_LOG_TAIL = { lines: 1000, bytes: 300_000 };

export interface SnapshotOptions {
  selection: StoredHeader['selection'];
  withLogs: boolean;
  writtenBy: string;
}

export interface TakenSnapshot extends Redacted {
  jobs: number;
  skipped: Skipped[];
  /** The findings that the cluster gives and the snapshot does not, or the other way round. */
  changedFindings: Finding[];
}

export async function takeSnapshot(live: Inventory, options: SnapshotOptions): Promise<TakenSnapshot> {
  const recorder = new Recorder(live.source.ask, options.withLogs);
  const inventory = { ...live, source: { ...live.source, ask: recorder.ask } };
  const { findings, skipped } = await diagnose(contextOf(inventory));
  await askForOverviews(inventory);

  const jobs = outermost(inventory).filter(({ kind }) => !kind.isTemplate || live.query.selection.targets.length > 0);
  const detailed = troubledFirst(jobs, findings).slice(0, MAX_DETAILED_JOBS);
  const logs: LogRequest[] = [];
  for (const job of detailed) {
    const context = contextOf(narrowedTo(inventory, job));
    await describeJob(job, context);
    await diffPods(contextOf(context.inventory), true);
    for (const request of logRequestsOf(job, context)) logs.push(request);
  }
  await Promise.all(logs.slice(0, MAX_FURTHER_LOGS).map(async (request) => recorder.ask(request)));

  const header = headerOf(live, options);
  const redacted = redactSnapshot({ header, objects: [...live.source.objects], ...(await recorder.recorded()) });
  const replayed = await diagnose(contextOf(buildInventory(sourceOfSnapshot(redacted.snapshot), live.query, live)));
  const undetailed = {
    what: `the timelines and further logs of ${jobs.length - detailed.length} jobs`,
    reason: `a snapshot has them for ${MAX_DETAILED_JOBS} jobs, those with findings first; name the jobs that matter`,
  };
  return {
    ...redacted,
    jobs: jobs.length,
    skipped: [...skipped, ...(jobs.length > detailed.length ? [undetailed] : [])],
    changedFindings: [...lacking(findings, replayed.findings), ...lacking(replayed.findings, findings)],
  };
}

async function askForOverviews(inventory: Inventory): Promise<void> {
  const { source, query } = inventory;
  const listing = contextOf({
    ...inventory,
    source: { ...source, ask: withoutDryRuns(source.ask) },
    query: { ...query, selection: { ...query.selection, jobsOnly: true } },
  });
  await diagnose(listing);
  await listing.evidence.collect(() => poolNameRequests(listing));
  await diffPods(contextOf(inventory), true);
  await gpuWaste(contextOf(inventory));
  const usage = contextOf(inventory);
  // Counting free GPUs reads every pod of the cluster, which has no place in the case of one job.
  if (query.selection.targets.length > 0) await usage.evidence.collect(() => allocationRequests(usage));
  else await gpuUsage(usage, { by: 'queue' });
}

/** A node that is down would only keep us waiting. */
const logRequestsOf = (job: Job, context: Context): LogRequest[] =>
  containerLogsOf(job)
    .filter(({ pod }) => !nodeLossOf(pod, context))
    .flatMap((log) =>
      [false, true].flatMap((previous) =>
        whyNoLog(log, { previous }) ? [] : logRequestFor(log, previous, FURTHER_LOG_TAIL),
      ),
    );

function troubledFirst(jobs: readonly Job[], findings: readonly Finding[]): Job[] {
  const troubled = new Set(findings.map(({ object }) => object.uid));
  const isWell = (job: Job): number => Number(!withNested(job).some(({ ref }) => troubled.has(ref.uid)));
  return jobs.toSorted((first, second) => isWell(first) - isWell(second));
}

function lacking(findings: readonly Finding[], among: readonly Finding[]): Finding[] {
  const keyOf = ({ rule, severity, object, outlook, class: failure, culprits }: Finding): string =>
    stringifyJson([rule, severity, object.uid, outlook, failure, culprits]);
  const keys = new Set(among.map(keyOf));
  return findings.filter((finding) => !keys.has(keyOf(finding)));
}

function headerOf({ source, query }: Inventory, { selection, withLogs, writtenBy }: SnapshotOptions): StoredHeader {
  const { registry } = query;
  const resources = new Map([...registry.all, ...Object.values(WORKLOADS), PODS].map((one) => [resourceId(one), one]));
  return {
    ...{ format: SNAPSHOT_FORMAT, version: SNAPSHOT_VERSION, writtenBy },
    time: new Date(source.now).toISOString(),
    namespace: source.namespace ?? null,
    selection,
    kindsRead: registry.withRelated(query.selection.kinds).map(resourceId),
    otherKinds: registry.all
      .filter((kind) => !KINDS.includes(kind))
      .flatMap(({ group, kind, plural, shortNames = [], profiles }) =>
        profiles.map(({ version }) => ({ group, version, kind, plural, shortNames: [...shortNames] })),
      ),
    unread: [...resources].flatMap(([resource, one]) => {
      const coverage = source.coverage(one);
      return coverage === 'complete' ? [] : { resource, why: coverage === 'forbidden' ? coverage : 'failed' };
    }),
    skipped: source.skipped.map(({ what, reason }) => ({ what, reason })),
    failedConversions: (source.failedConversions ?? []).map(({ group, name, why, service }) => ({
      ...{ group, why, kind: name },
      service: service ? { namespace: service.namespace, name: service.name } : null,
    })),
    ...{ incomplete: source.incomplete, servesNoKind: source.servesNoKind ?? false },
    ...{ hasLogs: withLogs, redactedValues: 0 },
  };
}
