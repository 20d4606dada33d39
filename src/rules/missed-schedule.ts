import { progressOf } from '../analysis/health/progress.ts';
import { missedSchedules } from '../analysis/health/schedule.ts';
import { optionalWarnings } from '../analysis/failures/pod-events.ts';
import { formatAge } from '../base/text/phrases.ts';
import { suggestCommand } from '../base/text/shell.ts';
import { jobArguments, objectWord } from '../inventory/selection.ts';
import { describeRef } from '../kube/metadata.ts';
import type { Report, Rule } from './engine/rule.ts';
import { kubectlCommand } from './report/commands.ts';
import { JOB_UID } from './report/examples.ts';
import { inJob } from './report/placing.ts';
import { ANY_CAUSE, bestEvidence } from './report/progress.ts';

export const missedSchedule: Rule = {
  id: 'missed-schedule',
  category: 'stuck',
  summary: 'A schedule that has not started a run that was due.',
  explanation: [
    'A run is missed five minutes after it was due, counted from the last run or the last edit. A schedule without a time zone is given until its time has come in every zone. With concurrencyPolicy Forbid, the unfinished run that holds the next one back is named; if that run is healthy, this is a note.',
    'A dump is judged at the time of its newest object, unless --now is given.',
  ],
  example: `
apiVersion: batch/v1
kind: CronJob
metadata: {name: retrain, namespace: team-a, uid: ${JOB_UID}, creationTimestamp: "2025-03-01T09:00:00Z"}
spec:
  schedule: "0 2 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: train, image: example.com/trainer:1.0}]
status: {lastScheduleTime: "2025-03-02T02:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: unrelated, namespace: team-a, creationTimestamp: "2025-03-04T09:00:00Z"}
`,
  isFallback: true,
  yieldsTo: [...ANY_CAUSE.filter((cause) => cause !== 'stuck' && cause !== 'runtime'), 'reported-unhealthy'],

  needs: (context) => (missedSchedules(context.inventory).length > 0 ? [optionalWarnings(context)] : []),

  check: (context) =>
    missedSchedules(context.inventory).map(({ maker, lastRun, overdueMs, heldBy }): Report => {
      const { inventory } = context;
      const last = lastRun
        ? `The last one began ${formatAge(inventory.source.now - lastRun)} ago.`
        : 'It has made none.';
      const message = `A run has been due for at least ${formatAge(overdueMs)}, and has not been started. ${last}`;
      if (heldBy) {
        const isAtWork = heldBy.state === 'Running' && progressOf(heldBy, inventory).verdict === 'proven';
        return {
          ...inJob(maker),
          severity: isAtWork ? 'info' : 'warning',
          outlook: isAtWork ? 'wait' : 'unknown',
          brief: `Held back by ${heldBy.ref.name}`,
          message: `${message} Its concurrencyPolicy is Forbid, and ${describeRef(heldBy.ref)} has not finished.`,
          remedy: 'The next run starts once that one has ended or is deleted.',
          commands: [suggestCommand(inventory.query.reader, 'describe', ...jobArguments(heldBy.ref))],
        };
      }
      return {
        ...inJob(maker),
        severity: 'warning',
        brief: 'Missed its schedule',
        message,
        evidence: bestEvidence(maker, [], context),
        remedy: `Read the ${maker.ref.kind}'s events. If there are none, have an admin check that ${maker.operator.profile.operator} is running.`,
        commands: [kubectlCommand(inventory, maker.ref.namespace, 'describe', objectWord(maker.ref))],
      };
    }),
};
