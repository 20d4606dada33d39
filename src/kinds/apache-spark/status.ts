// The states are ApplicationStateSummary in https://github.com/apache/spark-kubernetes-operator/blob/1.0.0/docs/architecture.md
import { at, type Json, type JsonObject, numberAt, objectAt, stringAt } from '../../base/json/value.ts';
import type { FailureAccount, JobState, Status } from '../kind.ts';

const TOLERATIONS = ['spec', 'applicationTolerations'];
const CLEANED_UP = ['ResourceReleased', 'TerminatedWithoutReleaseResources'];

const summaryOf = (state: Json | undefined): string => stringAt(state, 'currentStateSummary') ?? '';

/** Once the application is cleaned up, only its history tells how it ended. */
function outcomeOf(job: JsonObject): Json | undefined {
  const current = at(job, 'status', 'currentState');
  if (!CLEANED_UP.includes(summaryOf(current))) return current;
  const history = Object.entries(objectAt(job, 'status', 'stateTransitionHistory'))
    .sort(([first], [second]) => Number(first) - Number(second))
    .map(([, state]) => state);
  return history.findLast((state) => !CLEANED_UP.includes(summaryOf(state))) ?? current;
}

const timedOut = (what: string, field: string): FailureAccount => ({
  summary: `${what} within ${field}, which is five minutes unless it is set.`,
  remedy: `Find out what held the pods back, such as a queue, a node or a large image, or raise ${field}.`,
  path: [...TOLERATIONS, 'applicationTimeoutConfig', field],
  stopsPods: true,
});

const FAILURES = new Map<string, FailureAccount | undefined>([
  ['Failed', undefined],
  ['DriverStartTimedOut', timedOut('The driver did not start', 'driverStartTimeoutMillis')],
  ['DriverReadyTimedOut', timedOut('The driver did not become ready', 'driverReadyTimeoutMillis')],
  ['ExecutorsStartTimedOut', timedOut('Too few executors started', 'executorStartTimeoutMillis')],
  ['SchedulingFailure', { summary: 'The operator could not create the driver pod.' }],
  ['DriverEvicted', { summary: 'The driver was evicted.', outlook: 'retry' }],
]);

const STATES = new Map<string, JobState>([
  ['DriverRequested', 'Created'],
  ['ScheduledToRestart', 'Restarting'],
  ['Succeeded', 'Succeeded'],
]);

function state(job: JsonObject): JobState {
  const summary = summaryOf(outcomeOf(job));
  const hasEnded = CLEANED_UP.includes(summaryOf(at(job, 'status', 'currentState')));
  // An application that is cleaned up without having succeeded was cancelled.
  if (FAILURES.has(summary) || (hasEnded && summary !== 'Succeeded')) return 'Failed';
  return STATES.get(summary) ?? (/^(Running|Driver|Initialized)/.test(summary) ? 'Running' : 'Pending');
}

function message(job: JsonObject): string | undefined {
  const outcome = outcomeOf(job);
  return [summaryOf(outcome), stringAt(outcome, 'message')].filter(Boolean).join(': ') || undefined;
}

export const APACHE_SPARK_STATUS: Status = {
  state,
  message,
  endFields: ['currentState.lastTransitionTime'],
  explainFailure: (job) => FAILURES.get(summaryOf(outcomeOf(job))),
  keepPods: () =>
    'spec.applicationTolerations.resourceRetainPolicy: OnFailure keeps the driver of a failed application, and its log.',
  complaints: (job) =>
    summaryOf(outcomeOf(job)) === 'RunningWithBelowThresholdExecutors'
      ? [
          {
            reason: 'RunningWithBelowThresholdExecutors',
            summary: 'The application has lost executors, and has fewer than its minExecutors.',
            said: stringAt(outcomeOf(job), 'message'),
            remedy: "The driver's log says why its executors ended, or cannot be created.",
          },
        ]
      : [],
  retries(job) {
    const restarts = at(job, ...TOLERATIONS, 'restartConfig');
    const attempt = at(job, 'status', 'currentAttemptSummary', 'attemptInfo');
    // With Always, an application that succeeds is run again too.
    const counter = at(restarts, 'restartPolicy') === 'Always' ? 'failureRestartCounter' : 'id';
    return { count: numberAt(attempt, counter) ?? 0, limit: numberAt(restarts, 'maxRestartAttempts') };
  },
  finalizers: { 'sparkapplications.spark.apache.org/finalizer': 'deletes the driver, and with it the executors' },
};
