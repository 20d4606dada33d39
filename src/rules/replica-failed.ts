import { chainsFrom } from '../analysis/failures/chain.ts';
import type { Chain } from '../analysis/failures/origin.ts';
import { peersOfJob } from '../analysis/failures/peers.ts';
import { isSuperseded } from '../analysis/failures/replicas.ts';
import { hasNoReadableLog, logPlanOf, MAX_SURVEY_LOGS } from '../analysis/ranks/rank-logs.ts';
import { hasFailed, lateChainOf, logDiagnosisRequests, logDiagnosesIn } from '../analysis/ranks/diagnose-logs.ts';
import { listed } from '../base/text/phrases.ts';
import type { Context } from '../inventory/inventory.ts';
import { outermostOf } from '../inventory/job.ts';
import { describeRef } from '../kube/metadata.ts';
import type { Report, Rule } from './engine/rule.ts';
import { attributeByStatus } from './report/culprits.ts';
import { exampleJob, examplePod } from './report/examples.ts';
import { describeRestarts, failedReplicaReport } from './report/failed-replica.ts';
import { sentences } from './report/kubelet-causes.ts';
import { isReportedElsewhere, lateReplicaReport } from './report/late-replica.ts';
import { accountEvidence } from './report/outcome.ts';
import { inJob } from './report/placing.ts';
import { lastLinesOf, logDiagnosisReport } from './report/log-diagnosis.ts';

export const replicaFailed: Rule = {
  id: 'replica-failed',
  category: 'runtime',
  summary: 'An out-of-memory kill, a crash loop, an eviction, or the exit that failed a job.',
  explanation: [
    "When one replica of a distributed job dies, the others soon fail with connection errors. The finding names the one at the start, with its node, and counts the rest. A kill, an eviction or a start error comes first. Otherwise the end of every pod's log is read: an error of a rank's own outranks a lost connection or a time-out, and where there are only those, the culprit is the pod that is silent, has left, or is behind. When all ranks fail alike, no pod is named.",
    'Without logs, the finding names the earliest exit of the latest attempt, with low confidence. Exits in the same second are a tie, and are reported as one. If the replicas may only be missing a pod that has not started, the finding is about that pod.',
    'A crash loop is an error, and so is a kill or eviction that failed the job. A job that failed by an exit code of its own is a warning. So are a pod that stays dead, three pods that fail in a row, restarts less than an hour apart, and an out-of-memory kill within the last hour. Other kills that the job has recovered from are reported as info, and a plain exit that was retried is not reported.',
    'The class in JSON names the failure: exception, missing-module, missing-file, bad-argument, permission, bad-checkpoint, shapes or nan for code and data; model-mismatch, collective-mismatch, unused-parameters or left-early for ranks that differ; gpu-memory, host-memory, shared-memory, ray-memory, java-heap, disk-full or storage; native-crash, bus-error or killed; node-lost, gpu-hardware, gpu-driver, no-gpu, infiniband-link, nccl-memlock or nccl-error; never-started, world-size, port-taken, mpi-slots or worker-unreachable; rate-limit, access-refused or service-down; and hang, stall or silent-exit. These are the common ones.',
  ],
  example:
    exampleJob({ state: 'Failed' }) +
    examplePod(
      'phase: Failed\ncontainerStatuses:\n  - {name: pytorch, state: {terminated: {reason: OOMKilled, exitCode: 137}}}',
    ),
  yieldsTo: ['shared-memory', 'container-not-created'],

  needs: logDiagnosisRequests,
  check: (context) => [
    ...chainsFrom('failed', context).map((chain) => {
      const late = lateChainOf(chain, context);
      if (late?.origin.type === 'late') return lateReplicaReport({ ...late, origin: late.origin }, context);
      const report = failedReplicaReport(chain, context.inventory);
      const attribution = attributeByStatus(chain.job, chain.origin);
      // `list` shows the brief without the confidence.
      const mayBeVictim = attribution?.confidence === 'low' && !!peersOfJob(chain.job);
      const brief = mayBeVictim ? `${report.brief}, maybe a victim` : report.brief;
      return withLogDiagnosis({ ...report, ...attribution, brief }, chain, context);
    }),
    ...chainsFrom('late', context)
      .filter((chain) => chain.origin.crashes.length > 0)
      .filter((chain) => !isReportedElsewhere(chain) || logDiagnosesIn(context).has(chain.job))
      .map((chain) => withLogDiagnosis(lateReplicaReport(chain, context), chain, context)),
  ],
  gaps: ({ inventory }) => {
    const jobs = logPlanOf(inventory).unread.map(({ ref }) => describeRef(ref));
    const reason = `at most ${MAX_SURVEY_LOGS} logs are read unless a job is named; run \`kubectl mljob doctor JOB\``;
    return jobs.length > 0 ? [{ what: `the logs of ${listed(jobs)}`, reason }] : [];
  },
};

/** The status says how grave the failure is, and the logs say whose it is. */
function withLogDiagnosis(report: Report, chain: Chain, context: Context): Report {
  const { job, origin } = chain;
  const diagnosis = hasFailed(job, chain) ? logDiagnosesIn(context).get(job) : undefined;
  if (!diagnosis && hasNoReadableLog(job, context))
    return {
      ...report,
      evidence: [...(report.evidence ?? []), "No log could be read, so this rests on the pods' status alone."],
    };
  if (isSuperseded(job, context.inventory)) return report;
  if (!diagnosis) return { ...report, excerpts: lastLinesOf(chain, context) };
  const found = logDiagnosisReport(diagnosis, context);
  const restarts = origin.type === 'failed' ? describeRestarts({ ...chain, origin }, context.inventory) : undefined;
  return {
    ...{ ...report, ...found, ...inJob(job), mergeKey: `${outermostOf(job).ref.uid ?? ''} ${found.class ?? ''}` },
    severity: report.severity === 'info' ? 'warning' : report.severity,
    message: sentences(found.message, restarts),
    evidence: [...found.evidence, ...accountEvidence(job)],
  };
}
