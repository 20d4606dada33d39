import { causeQuotedIn, type Restarting, restartingJobs } from '../analysis/failures/outcomes.ts';
import {
  type PartialRestarts,
  partialRestartRequests,
  partialRestartsIn,
} from '../analysis/failures/partial-restarts.ts';
import { optionalWarnings, warningsOf } from '../analysis/failures/pod-events.ts';
import { stringAt } from '../base/json/value.ts';
import { capitalise, count, formatAge } from '../base/text/phrases.ts';
import { Quoter } from '../base/text/quoter.ts';
import { suggestCommand } from '../base/text/shell.ts';
import type { Context } from '../inventory/inventory.ts';
import { statusMessageOf } from '../inventory/job.ts';
import { jobArguments, objectWord } from '../inventory/selection.ts';
import type { Report, Rule } from './engine/rule.ts';
import { clusterFlags, kubectlCommand } from './report/commands.ts';
import { JOB_UID } from './report/examples.ts';
import { quoteKubelet, sentences } from './report/kubelet-causes.ts';
import { describeRetries } from './report/outcome.ts';
import { inJob } from './report/placing.ts';

export const jobRestarting: Rule = {
  id: 'job-restarting',
  category: 'runtime',
  summary: 'A job that its operator keeps starting anew, or is about to submit again.',
  explanation: [
    'A restart of a whole job deletes the failed pods, so the job looks healthy between two failures. Restarts are judged by their rate: three or more, less than an hour apart on average, while the current attempt is less than an hour old. A group of pods that is recreated three times within the hour counts too. A failed submission that the operator will retry is reported at once.',
  ],
  example: `
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: etl, namespace: team-a, uid: ${JOB_UID}}
spec:
  type: Python
  image: example.com/spark:4.0
  mainApplicationFile: local:///app/etl.py
  restartPolicy: {type: OnFailure, onSubmissionFailureRetries: 5}
  driver: {}
  executor: {}
status:
  applicationState: {state: SUBMISSION_FAILED, errorMessage: failed to run spark-submit}
  submissionAttempts: 1
`,
  yieldsTo: ['replica-failed', 'shared-memory', 'node-lost', 'creation-refused', 'missing-reference'],

  needs: (context) => [
    ...(restartingJobs(context.inventory).length > 0 ? [optionalWarnings(context)] : []),
    ...partialRestartRequests(context),
  ],
  check: (context) => [
    ...restartingJobs(context.inventory).map((one) => reportOf(one, context)),
    ...partialRestartsIn(context).map((one) => reportOfParts(one, context)),
  ],
};

function reportOfParts({ job, count: times, latest }: PartialRestarts, { inventory }: Context): Report {
  const said = new Quoter(inventory.query.reader, [job.raw]).sentence(stringAt(latest, 'message') ?? '', 300);
  return {
    ...inJob(job),
    severity: 'warning',
    brief: `Restarted ${count(times, 'time')}`,
    message: `The operator has replaced a group of the job's pods ${count(times, 'time')} within the hour. The last time: ${said}`,
    remedy: 'Each restart deletes the failed pod with its log, so follow the logs until the next one.',
    commands: [suggestCommand(clusterFlags(inventory), 'logs', ...jobArguments(job.ref), '--follow')],
  };
}

function reportOf({ job, retries, ageMs }: Restarting, context: Context): Report {
  const { inventory } = context;
  const quoter = new Quoter(inventory.query.reader, [job.raw]);
  const said = statusMessageOf(job) ?? stringAt(warningsOf(job.raw, context).at(-1), 'message');
  const cause = said ? causeQuotedIn(said) : undefined;
  const common = {
    ...inJob(job),
    severity: 'warning' as const,
    evidence: said ? [`The operator says: ${quoteKubelet(quoter, said)}`] : [],
    commands: [kubectlCommand(inventory, job.ref.namespace, 'describe', objectWord(job.ref))],
  };
  if (retries.awaited) {
    const left =
      retries.limit === undefined ? 'without limit' : `up to ${count(retries.limit - retries.count + 1, 'more time')}`;
    return {
      ...common,
      outlook: 'unknown',
      brief: `${capitalise(retries.awaited)} failed, retrying`,
      message: `The job's ${retries.awaited} has failed ${count(retries.count, 'time')}. The operator will try again, ${left}.`,
      remedy:
        'A time-out may pass by itself. If the message names a setting or a permission, fix that: each attempt will fail alike.',
    };
  }
  return {
    ...common,
    outlook: cause?.outlook === 'retry' ? 'unknown' : 'change',
    brief: `Restarted ${count(retries.count, 'time')}`,
    message: sentences(
      describeRetries(retries),
      ageMs > 0 && `That is once every ${formatAge(ageMs / retries.count)} on average.`,
      cause?.meaning,
    ),
    remedy: sentences(
      cause?.nextStep,
      'Each restart deletes the failed pods, so follow the logs of the current attempt until it fails.',
    ),
  };
}
